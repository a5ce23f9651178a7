// The grid of cards. One is chosen: the viewer shows it, and it is the grid's only stop for Tab.
import { element, formatTime } from "./dom.js";
import { addToReel, keyOf, offlineMark, posterSeconds, quotation, summaryAddress, timesOf } from "./items.js";
import { bindKeys } from "./keys.js";
import { stillAddress } from "./media.js";

export class Results {
  element = element("ol.cards", { id: "results" });
  chosenKey;
  #cards = new Map(); // by key, in order: each { item, node, button, look }
  #query;
  #onChoose;

  constructor(onChoose, leaveByTheTop, signal) {
    this.#onChoose = onChoose;
    const columns = () => getComputedStyle(this.element).gridTemplateColumns.split(" ").length;
    const move = (event) => {
      const isInGrid = this.element.contains(event.target);
      if (!this.#cards.size || !(isInGrid || event.target === document.body)) return false;
      const keys = [...this.#cards.keys()];
      const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns(), ArrowDown: columns() }[event.key];
      const index = keys.indexOf(this.chosenKey) + (isInGrid ? step : 0);
      if (index < 0 && event.key === "ArrowUp") return leaveByTheTop();
      this.#choose(keys[Math.max(0, Math.min(index, keys.length - 1))]);
      this.focus();
    };
    bindKeys([{ keys: ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"], does: "Choose a result", run: move }], signal);
  }

  // Cards that are already there stay, with their pictures and the focus.
  show(items, chosenKey, query) {
    const earlier = this.#cards;
    const hadFocus = this.element.contains(document.activeElement);
    this.#query = query;
    this.#cards = new Map(
      items.map((item) => {
        const [key, look] = [keyOf(item), JSON.stringify([item, query])];
        return [key, earlier.get(key)?.look === look ? earlier.get(key) : { item, look, ...this.#card(item, key) }];
      }),
    );
    for (const [key, card] of earlier) if (this.#cards.get(key) !== card) card.node.remove();
    let next = this.element.firstChild;
    for (const { node } of this.#cards.values()) {
      if (node === next) next = next.nextSibling;
      else this.element.insertBefore(node, next);
    }
    this.#choose(this.#cards.has(chosenKey) ? chosenKey : this.#cards.keys().next().value);
    if (hadFocus && !this.element.contains(document.activeElement)) this.focus();
  }

  focus() {
    const button = this.#cards.get(this.chosenKey)?.button;
    button?.focus({ preventScroll: true });
    button?.scrollIntoView({ block: "nearest" });
  }

  #choose(key, { plays = false } = {}) {
    const mark = (card, isChosen) => card && Object.assign(card.button, { tabIndex: isChosen ? 0 : -1, ariaCurrent: isChosen ? "true" : null });
    mark(this.#cards.get(this.chosenKey), false);
    mark(this.#cards.get((this.chosenKey = key)), true);
    this.#onChoose(this.#cards.get(key)?.item, { plays, query: this.#query });
  }

  #card(item, key) {
    const { video, hit } = item;
    const still = element("img", { loading: "lazy", src: stillAddress(video.id, posterSeconds(item)), alt: "" });
    const kind = !this.#query ? "Alike" : hit?.kind === "speech" ? "Said" : "Seen";
    const facts = hit ? [kind, `${Math.round(100 * hit.score)}%`] : [video.recorded];
    const button = element(
      `button.card${video.offline ? ".offline" : ""}`,
      { type: "button", tabIndex: -1, onclick: () => this.#choose(key, { plays: true }) },
      element("span.frame", {}, still, element("span.stamp", {}, hit ? timesOf(hit) : formatTime(video.duration))),
      element(
        "span.caption",
        {},
        element("strong", { title: video.places[0].path }, video.name),
        element("span.facts.soft", {}, element("span", {}, video.folder), element("span", {}, facts.join(" "))),
        offlineMark(video),
        hit?.words && quotation(hit.words, this.#query),
      ),
    );
    // For the mouse. The keyboard has the viewer's buttons and keys.
    const shortcut = hit
      ? element("button.button.small.shortcut", { type: "button", tabIndex: -1, onclick: () => addToReel(item, this.#query) }, "+ Reel")
      : !video.offline && element("a.button.small.shortcut", { tabIndex: -1, href: summaryAddress(video) }, "Summary");
    return { button, node: element("li", {}, button, shortcut) };
  }
}
