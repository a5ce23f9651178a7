// All that is said, with a box for whether the summary has each sentence.
import { counted, element, formatTime } from "../shell/dom.js";
import { markCurrent } from "./rows.js";
import { ROUNDING_SECONDS, clamp, coverage, firstWhere, spansOf } from "./times.js";

const ROWS_A_GROUP = 50; // the browser lays out only the groups that are in view

export class Transcript {
  #sentences;
  #session;
  #preview;
  #rows;
  #groups = [];
  #folded = null; // each text as a search compares it
  #index = 0;

  constructor({ source, session }, preview) {
    [this.#sentences, this.#session, this.#preview] = [source.sentences, session, preview];
    this.#rows = source.sentences.map(rowOf);
    for (let first = 0; first < this.#rows.length; first += ROWS_A_GROUP)
      this.#groups.push(element("div.group", {}, this.#rows.slice(first, first + ROWS_A_GROUP)));
    this.list = element("div.rows.sentences", { role: "list", "aria-label": "Sentences" }, this.#groups);
    this.filter = element("input", { type: "search", placeholder: "Find words", "aria-label": "Find words in the transcript" });
    const found = element("p.soft.found", { role: "status" });
    this.element = element("div.transcript", {}, this.filter, found, this.list);

    this.filter.addEventListener("input", () => (found.textContent = this.#showOnly(this.filter.value)));
    this.filter.addEventListener("keydown", (event) => {
      if (!["Enter", "ArrowDown"].includes(event.key)) return;
      event.preventDefault();
      this.#choose(this.#rows.findIndex((row) => !row.hidden));
    });
    this.list.addEventListener("click", (event) => {
      const index = this.#rows.indexOf(event.target.closest(".sentence"));
      if (index < 0) return;
      if (!event.target.closest("label")) return this.#choose(index);
      if (!event.target.matches("input")) return; // the label passes its click on
      this.#edit(event.target.checked ? "keep" : "drop", index);
    });
    session.watch((cut, before) => cut.revision === before?.revision || this.#showStates(cut));
    preview.watch(() => this.#followPlayer());
  }

  get hasFocus() {
    return this.list.contains(document.activeElement);
  }

  // To the next sentence that the search leaves in view, or the one before.
  step(direction) {
    let index = this.#index + direction;
    while (this.#rows[index]?.hidden) index += direction;
    this.#choose(index);
  }

  keep() {
    return this.#edit("keep", this.#index);
  }

  drop() {
    return this.#edit("drop", this.#index);
  }

  focus() {
    markCurrent(this.list, this.#rows[this.#index], true);
  }

  #choose(index) {
    if (!this.#rows[index]) return;
    this.#index = index;
    this.focus();
    const { start, end } = this.#sentences[index];
    const { pieces } = this.#session.cut;
    const pieceIndex = firstWhere(pieces, (piece) => piece.end > start + ROUNDING_SECONDS);
    if (coverage(pieces, { start, end }) === "all") this.#preview.showPiece(pieceIndex, start);
    else this.#preview.showSource(start);
  }

  async #edit(action, index) {
    const { start, end } = this.#sentences[index];
    const wasSaved = await this.#session.edit({ action, start, end });
    delete this.#rows[index].dataset.state; // the box shows what was saved, and not what was clicked
    this.#showStates(this.#session.cut);
    if (wasSaved && !this.#preview.playing && !this.#session.waiting) this.#choose(index);
  }

  // While it has the focus and nothing plays, the current row is the user's to choose.
  #followPlayer() {
    if (this.hasFocus && !this.#preview.playing) return;
    const seconds = this.#preview.seconds + ROUNDING_SECONDS;
    const index = clamp(firstWhere(this.#sentences, ({ start }) => start > seconds) - 1, 0, Infinity);
    if (this.#rows[index].hidden) return;
    markCurrent(this.list, this.#rows[(this.#index = index)]);
  }

  #showStates({ pieces, drop }) {
    const dropped = spansOf(drop);
    this.#sentences.forEach((sentence, index) => {
      const [row, inCut] = [this.#rows[index], coverage(pieces, sentence)];
      const state = inCut === "none" && coverage(dropped, sentence) === "all" ? "dropped" : inCut;
      if (row.dataset.state === state) return;
      row.dataset.state = state;
      Object.assign(row.querySelector("input"), { checked: state === "all", indeterminate: state === "part" });
    });
  }

  // Gives how many were found, in words.
  #showOnly(typed) {
    const words = folded(typed).split(/\s+/).filter(Boolean);
    this.#folded ??= this.#sentences.map(({ text }) => folded(text));
    this.#rows.forEach((row, index) => (row.hidden = !words.every((word) => this.#folded[index].includes(word))));
    let total = 0;
    for (const group of this.#groups) {
      const count = [...group.children].filter((row) => !row.hidden).length;
      group.style.setProperty("--rows", count);
      group.hidden = !count;
      total += count;
    }
    this.list.scrollTop = 0;
    return !words.length ? "" : total ? counted(total, "sentence") : "No sentence has those words.";
  }
}

function rowOf({ start, text }) {
  const time = formatTime(start);
  const box = element("input", { type: "checkbox", tabIndex: -1, "aria-label": `In the summary: the sentence at ${time}` });
  const choice = element("button.choice", { type: "button", tabIndex: -1 }, element("span.soft", {}, time), element("span.said", { dir: "auto" }, text));
  return element("div.sentence", { role: "listitem" }, element("label", {}, box), choice);
}

// Without case or accents.
function folded(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}
