// The list of a summary's pieces.
import { element } from "../shell/dom.js";
import { markCurrent } from "./rows.js";
import { coverage, durationText, exactTime, lengthOf, overlapping, spansOf } from "./times.js";

const MOST_SENTENCES = 4; // quoted in a row, which shows two lines

export function pieceList({ source, session }, preview) {
  const list = element("ol.rows.pieces", { "aria-label": "Pieces" });
  let rows = new Map(); // by what each shows, so that an edit makes only the rows that it changes

  function rowOf(piece, isKept) {
    const said = overlapping(source.sentences, piece).slice(0, MOST_SENTENCES).map(({ text }) => text).join(" ");
    const times = element("span", {}, `${exactTime(piece.start)} – ${exactTime(piece.end)}`);
    const facts = element("span.heading", {}, times, element("span.soft", {}, durationText(lengthOf(piece))), isKept && element("span.badge.good", {}, "Kept"));
    const text = element("span.text", {}, facts, said && element("span.said.soft", { dir: "auto" }, said));
    return element("li", {}, element("button.choice", { type: "button", tabIndex: -1 }, preview.still((piece.start + piece.end) / 2), text));
  }

  session.watch((cut, before) => {
    if (cut.revision === before?.revision) return;
    const [kept, hadFocus] = [spansOf(cut.keep), list.contains(document.activeElement)];
    const entries = cut.pieces.map((piece) => {
      const isKept = coverage(kept, piece) === "all";
      const key = [piece.start, piece.end, isKept].join();
      return [key, rows.get(key) ?? rowOf(piece, isKept)];
    });
    const wanted = new Map(entries);
    for (const [key, row] of rows) if (!wanted.has(key)) row.remove();
    [...wanted.values()].forEach((row, index) => list.children[index] === row || list.insertBefore(row, list.children[index] ?? null));
    rows = wanted;
    markCurrent(list, list.children[preview.index], hadFocus);
  });
  preview.watch(() => markCurrent(list, list.children[preview.index]));
  list.addEventListener("click", ({ target }) => {
    const index = [...list.children].indexOf(target.closest("li"));
    if (index >= 0) preview.showPiece(index);
  });
  return list;
}
