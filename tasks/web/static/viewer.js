// The panel that plays the chosen hit or video, with what can be done with it.
import { element, fill, formatTime } from "./dom.js";
import { addToReel, keyOf, offlineMark, posterSeconds, quotation, summaryAddress, timesOf } from "./items.js";
import { bindKeys } from "./keys.js";
import { frameAddress, spanOf, stillAddress } from "./media.js";

const SHARPEN_AFTER_MS = 350;
const SKIP_SECONDS = 5;

export class Viewer {
  #item;
  #query;
  #playsWhole = false; // whether the player has the whole video, and not only the hit
  #hasPlayed = false;
  #poster = element("img", { alt: "" });
  #sharp = element("img", { alt: "" });
  #sharpening = 0;
  #details = element("div", { id: "details" });
  #moreLike;

  constructor(moreLike, returnFocus, signal) {
    // Like the frame on screen, which is the still until something has played.
    this.#moreLike = () => moreLike(this.#item.video, this.#hasPlayed ? this.player.sourceSeconds : posterSeconds(this.#item));
    const screen = element("div", { id: "player" }, this.#poster);
    this.player = new SpanPlayer(screen, [], { remedy: "Check that its drive is plugged in." });
    screen.addEventListener("playerchange", () => (this.#hasPlayed = !this.player.ended && this.player.seconds > 0));
    // On a narrow screen the panel is a sheet, which opens when something is played.
    const close = () => {
      this.player.pause();
      this.element.classList.remove("open");
      returnFocus();
    };
    const closer = element("button.button.small", { id: "close", type: "button", onclick: close }, "Close");
    this.element = element("aside", { id: "viewer", "aria-label": "Viewer", hidden: true }, screen, closer, this.#details);

    const when = (isPossible, run) => () => (this.#item && isPossible(this.#item) ? void run() : false);
    const isOnline = ({ video }) => !video.offline;
    const skip = ({ key }) => this.player.seek(this.player.seconds + (key === "j" ? -SKIP_SECONDS : SKIP_SECONDS));
    bindKeys(
      [
        { keys: [" ", "k"], does: "Play or pause", run: when(isOnline, () => this.show(this.#item, { plays: true })) },
        { keys: ["j", "l"], does: `Back or on ${SKIP_SECONDS} seconds`, run: (event) => void skip(event) },
        { keys: ["w"], does: "Watch the whole video from here", run: when((item) => item.hit && isOnline(item), () => this.#toggleWhole()) },
        { keys: ["a"], does: "Add to the reel", run: when(({ hit }) => hit, () => addToReel(this.#item, this.#query)) },
        { keys: ["m"], does: "More like this", run: when(() => true, this.#moreLike) },
        { keys: ["s"], does: "Open the video’s summary", run: when(isOnline, () => (location.hash = summaryAddress(this.#item.video))) },
        { keys: ["Escape"], does: "Stop", run: when(() => true, close) },
      ],
      signal,
    );
    signal.addEventListener("abort", () => this.player.pause());
  }

  show(item, { plays = false, query = this.#query } = {}) {
    const isSame = item && this.#item && keyOf(item) === keyOf(this.#item) && item.video.offline === this.#item.video.offline;
    const needsDetails = item !== this.#item;
    [this.#item, this.#query] = [item, query];
    this.element.hidden = !item;
    if (!isSame) this.#load();
    if (item && needsDetails) this.#showDetails();
    if (plays || !isSame) this.element.classList.toggle("open", plays);
    if (plays) this.player.toggle();
  }

  #load(playsWhole = false) {
    this.#playsWhole = playsWhole;
    clearTimeout(this.#sharpening);
    this.#sharp.removeAttribute("src"); // which also cancels its request
    this.#sharp.remove();
    if (!this.#item) return this.player.load([]);
    const { video, hit } = this.#item;
    const { start, end } = hit && !playsWhole ? hit : { start: 0, end: video.duration };
    this.#showPoster(video, posterSeconds(this.#item));
    this.player.load(video.offline ? [] : [spanOf(video.id, start, end, video.name)]);
  }

  // The library's small still at once, and the frame itself if the choice rests here.
  #showPoster(video, seconds) {
    this.#poster.src = stillAddress(video.id, seconds);
    if (video.offline) return;
    this.#sharpening = setTimeout(() => {
      if (!this.element.checkVisibility() || this.player.playing) return;
      this.#sharp.onload = () => this.#poster.after(this.#sharp);
      this.#sharp.src = frameAddress(video.id, seconds);
    }, SHARPEN_AFTER_MS);
  }

  #toggleWhole() {
    const seconds = this.player.sourceSeconds;
    this.#load(!this.#playsWhole);
    this.#details.querySelector("#whole").ariaPressed = String(this.#playsWhole);
    if (this.#playsWhole) this.player.seekSpan(0, seconds);
    this.player.play();
  }

  #showDetails() {
    const item = this.#item;
    const { video, hit } = item;
    const button = (selector, label, onclick, more) => element(`button.button${selector}`, { type: "button", onclick, ...more }, label);
    const facts = [hit && `${timesOf(hit)} of ${formatTime(video.duration)}`, video.size.join("×"), `${Number(video.frame_rate.toFixed(2))} fps`, video.recorded];
    const place = ({ path, drive, offline }) => element("li", {}, path, offline && ` (offline, on ${drive})`);
    fill(
      this.#details,
      element("h2", {}, video.name, " ", offlineMark(video)),
      element("p.soft", {}, facts.filter(Boolean).map((fact, index) => [index ? " · " : "", element("span", {}, fact)])),
      video.offline && element("p.notice", {}, `Plug in “${video.drive}” to play this.`),
      element(
        "div.row",
        {},
        hit && button(".primary", "Add to reel", () => addToReel(item, this.#query)),
        !video.offline && element(`a.button${hit ? "" : ".primary"}`, { href: summaryAddress(video) }, "Summary"),
        button("", "More like this", this.#moreLike),
        hit && !video.offline && button("", "Whole video", () => this.#toggleWhole(), { id: "whole", ariaPressed: String(this.#playsWhole) }),
      ),
      hit?.words && element("p", {}, quotation(hit.words, this.#query)),
      element("ul.places.soft", { "aria-label": "Where it is" }, video.places.map(place)),
    );
  }
}
