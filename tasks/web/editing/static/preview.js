// The player of a summary. It plays the cut, or for a while the whole source, to look at the rest.
import { address } from "../shell/api.js";
import { element } from "../shell/dom.js";
import { spanOf, stillAddress } from "../shell/media.js";
import { bindPlayerKeys } from "./controls.js";
import { clamp, firstWhere, indexAt } from "./times.js";

export class Preview {
  showsSource = false;
  isTrimming = false; // it shows the source only for the frame under a dragged edge
  #index = 0;
  #summary;
  #player;
  #listeners = [];

  // `summary` is { id, name, source, session }.
  constructor(summary, signal) {
    this.#summary = summary;
    this.element = element("div");
    this.element.style.setProperty("--shape", Math.max(summary.source.shape, 1));
    this.#player = new SpanPlayer(this.element, [], { label: "Preview" });
    bindPlayerKeys(this.#player, signal);
    this.element.addEventListener("playerchange", () => {
      if (!this.showsSource) this.#index = this.#player.index;
      for (const listener of this.#listeners) listener();
    });
    summary.session.watch((cut, before) => {
      if (JSON.stringify(cut.pieces) !== JSON.stringify(before?.pieces)) this.#follow(cut, before);
    });
  }

  // The selected piece. It is the one that plays, unless the source does.
  get index() {
    return this.#index;
  }

  get piece() {
    return this.#pieces[this.#index];
  }

  // The position in the source.
  get seconds() {
    return this.#player.sourceSeconds;
  }

  get playing() {
    return this.#player.playing;
  }

  watch(listener) {
    this.#listeners.push(listener);
    listener();
  }

  toggle() {
    this.#player.toggle();
  }

  pause() {
    this.#player.pause();
  }

  showPiece(index, seconds) {
    const wanted = clamp(index, 0, this.#pieces.length - 1);
    this.isTrimming = false;
    if (this.showsSource) this.#loadCut();
    this.#player.seekSpan(wanted, seconds);
  }

  showSource(seconds, isTrimming = false) {
    this.isTrimming = isTrimming;
    const { id, name, source } = this.#summary;
    if (!this.showsSource) {
      this.showsSource = true;
      this.#load([spanOf(id, 0, source.duration, name)]);
    }
    this.#player.seekSpan(0, seconds);
  }

  // In the cut if it has that moment, and else in the source.
  show(seconds) {
    const index = indexAt(this.#pieces, seconds);
    return index < 0 ? this.showSource(seconds) : this.showPiece(index, seconds);
  }

  // A picture of the source. The library's stills are fewer, but outlast the cache.
  still(seconds) {
    const { id, session } = this.#summary;
    const src = address(`analyses/${session.cut.analysis}/still`, { at: Math.round(2 * seconds) / 2 });
    const picture = element("img", { alt: "", loading: "lazy", draggable: false, src });
    picture.addEventListener("error", () => (picture.src = stillAddress(id, seconds)), { once: true });
    return picture;
  }

  get #pieces() {
    return this.#summary.session.cut.pieces;
  }

  // After an edit it stays on the same moment, or on the same piece, or else goes to the next.
  #follow(cut, before) {
    const [seconds, earlier] = [this.seconds, !this.showsSource && before?.pieces[this.#index]];
    const next = firstWhere(cut.pieces, ({ end }) => end > seconds);
    const isSamePiece = earlier && cut.pieces[next - 1]?.end > earlier.start && !(cut.pieces[next]?.start < earlier.end);
    this.#loadCut();
    this.showPiece(isSamePiece ? next - 1 : next, seconds);
  }

  #loadCut() {
    const { id, name } = this.#summary;
    this.showsSource = false;
    this.#load(this.#pieces.map(({ start, end }) => spanOf(id, start, end, name)));
  }

  // The seek that follows each load tells the listeners, and goes on playing if it was.
  #load(spans) {
    const [listeners, playing] = [this.#listeners, this.#player.playing];
    this.#listeners = [];
    this.#player.load(spans);
    this.#player.playing = playing;
    this.#listeners = listeners;
  }
}
