// A close view of the selected piece, with a handle on each edge. The server says where the cuts and
// the pauses are, and has the last word on where an edge lands.
import { element, fill } from "../shell/dom.js";
import { bindKeys } from "../shell/keys.js";
import { clamp, divided, exactTime, firstWhere, lengthOf, overlapping, place, secondsAStill, secondsAt } from "./times.js";

const SNAP_PIXELS = 10;
const DRAG_PIXELS = 3; // a press that moves less is a click
const MARGIN_SECONDS = 4; // of the source shown on each side of a piece, at least
const MARGIN_SHARE = 0.4; // or this much of the piece's length
const SOURCE_VIEW_SECONDS = 20; // shown around a moment that is in no piece
const SHORTEST_SECONDS = 0.2;
const MOST_MARKS = 300; // more would be a blur

export function trimmer({ source, session }, preview, signal) {
  const [film, marks, words, shades] = [element("div.film"), element("div"), element("div.words"), element("div")];
  const [frame, playhead, readout] = [element("div.bounds"), element("div.playhead"), element("output.readout", { hidden: true })];
  const handles = { start: handle("start"), end: handle("end") };
  const track = element("div.track.trimmer", {}, film, shades, words, marks, frame, playhead, handles.start, handles.end, readout);
  let view = { start: 0, end: 0 };
  let shown = null; // the piece that the handles are on
  let drag = null;

  function handle(edge) {
    const node = element(`div.handle.${edge}`, { role: "slider", tabIndex: 0, "aria-label": `The piece's ${edge}` });
    node.addEventListener("pointerdown", (event) => beginDrag(event, edge));
    node.addEventListener("pointermove", continueDrag);
    node.addEventListener("pointerup", endDrag);
    node.addEventListener("pointercancel", cancelDrag);
    node.addEventListener("keydown", (event) => {
      if (!["ArrowLeft", "ArrowRight"].includes(event.key) || event.altKey || (drag && !drag.isOver)) return;
      event.preventDefault();
      if (event.repeat && session.waiting) return;
      moveEdge(preview.index, edge, { action: "nudge", later: event.key === "ArrowRight", by_frame: event.shiftKey });
    });
    return node;
  }

  // Afterwards the preview rests on the frame at that edge.
  async function moveEdge(index, edge, edit) {
    preview.pause();
    const wasSaved = await session.edit({ ...edit, piece: index, edge });
    if (drag?.isOver) drag = null;
    if (drag) return;
    if (wasSaved || preview.showsSource) preview.showPiece(index, session.cut.pieces[index]?.[edge]);
    draw();
  }

  function beginDrag(event, edge) {
    if (event.button || drag) return;
    event.stopPropagation();
    event.target.setPointerCapture(event.pointerId);
    const { pieces, revision } = session.cut;
    const [index, piece] = [preview.index, preview.piece];
    const limits = edge === "start"
      ? [pieces[index - 1]?.end ?? 0, piece.end - SHORTEST_SECONDS]
      : [piece.start + SHORTEST_SECONDS, pieces[index + 1]?.start ?? source.duration];
    const grip = secondsAt(track, view, event.clientX) - piece[edge];
    drag = { edge, index, piece, revision, limits, grip, from: event.clientX, seconds: null };
    preview.pause();
  }

  function continueDrag(event) {
    if (!drag || drag.isOver || (drag.seconds === null && Math.abs(event.clientX - drag.from) < DRAG_PIXELS)) return;
    const wanted = clamp(secondsAt(track, view, event.clientX) - drag.grip, view.start, view.end);
    const snap = event.shiftKey ? null : nearestPoint(wanted);
    drag.seconds = clamp(snap?.seconds ?? wanted, ...drag.limits);
    const isSnapped = drag.seconds === snap?.seconds;
    const piece = { ...drag.piece, [drag.edge]: drag.seconds };
    drawPiece(piece);
    place(readout, view, drag.seconds).hidden = false;
    readout.textContent = exactTime(drag.seconds) + (isSnapped ? ` · ${snap.kind}` : "");
    readout.classList.toggle("snapped", isSnapped);
    preview.showSource(drag.edge === "end" ? drag.seconds - 0.01 : drag.seconds + 0.005, true);
  }

  function endDrag() {
    if (!drag || drag.isOver) return;
    const { index, edge, seconds, piece } = drag;
    readout.hidden = drag.isOver = true;
    if (seconds !== null) return moveEdge(index, edge, { action: "trim", seconds });
    drag = null;
    preview.showPiece(index, piece[edge]);
  }

  function cancelDrag() {
    if (!drag || drag.isOver) return false;
    const { index } = drag;
    [drag, readout.hidden] = [null, true];
    preview.showPiece(index);
    draw();
  }

  function nearestPoint(seconds) {
    let [nearest, reach] = [null, (SNAP_PIXELS * lengthOf(view)) / track.clientWidth];
    for (const [kind, times] of [["pause", source.pauses], ["cut", source.cuts]]) {
      const after = firstWhere(times, (time) => time >= seconds);
      for (const time of times.slice(Math.max(0, after - 1), after + 1))
        if (Math.abs(time - seconds) <= reach) [nearest, reach] = [{ kind, seconds: time }, Math.abs(time - seconds)];
    }
    return nearest;
  }

  // The view holds still while an edge moves within it, so that the eye can follow.
  function wantedView(piece) {
    const isInView = (seconds, room) => view.start + (view.start ? room : 0) <= seconds && seconds <= view.end - (view.end < source.duration ? room : 0);
    const room = lengthOf(view) / 15;
    if (!piece) return isInView(preview.seconds, 0) ? view : around(preview.seconds, preview.seconds, SOURCE_VIEW_SECONDS / 2);
    const isSame = shown && (shown.start === piece.start || shown.end === piece.end);
    if (isSame && isInView(piece.start, room) && isInView(piece.end, room)) return view;
    return around(piece.start, piece.end, Math.max(MARGIN_SECONDS, MARGIN_SHARE * lengthOf(piece)));
  }

  function around(start, end, margin) {
    return { start: Math.max(0, start - margin), end: Math.min(source.duration, end + margin) };
  }

  function draw() {
    const piece = preview.showsSource ? null : preview.piece;
    const wanted = wantedView(piece);
    if (wanted !== view) drawSource((view = wanted));
    drawPiece((shown = piece));
    place(playhead, view, preview.seconds);
  }

  function drawSource() {
    fill(film, tiles().map(({ start, end }) => place(preview.still((start + end) / 2), view, start, end)));
    const lines = (times, kind) => {
      const inView = times.filter((time) => view.start <= time && time <= view.end);
      return inView.length > MOST_MARKS ? [] : inView.map((time) => place(element(`div.mark.${kind}`), view, time));
    };
    fill(marks, lines(source.pauses, "pause"), lines(source.cuts, "cut"));
    const said = overlapping(source.sentences, view).slice(0, MOST_MARKS);
    fill(words, said.map(({ start, end, text }) => place(element("span", { title: text, dir: "auto" }, text), view, Math.max(start, view.start), end)));
    words.hidden = !source.sentences.length;
  }

  // Each shot has stills of its own, so that the picture changes where the cut is.
  function tiles() {
    const tileSeconds = secondsAStill(track, view);
    const edges = [view.start];
    for (const time of source.cuts) if (time > edges.at(-1) + tileSeconds / 8 && time < view.end) edges.push(time);
    return edges.flatMap((start, index) => divided({ start, end: edges[index + 1] ?? view.end }, tileSeconds));
  }

  // All that is not in the cut is shaded.
  function drawPiece(piece) {
    const others = overlapping(session.cut.pieces, view).filter((other) => other.start !== (drag?.piece ?? piece)?.start);
    const lit = [...others, ...(piece ? [piece] : [])].sort((a, b) => a.start - b.start);
    const gaps = [...lit, { start: view.end }].map(({ start }, index) => [lit[index - 1]?.end ?? view.start, start]);
    fill(shades, gaps.filter(([start, end]) => start < end).map((gap) => place(element("div.shade"), view, ...gap)));
    frame.hidden = handles.start.hidden = handles.end.hidden = !piece;
    if (!piece) return;
    place(frame, view, piece.start, piece.end);
    for (const [edge, node] of Object.entries(handles)) {
      const values = { ariaValueMin: 0, ariaValueMax: source.duration, ariaValueNow: piece[edge], ariaValueText: exactTime(piece[edge]) };
      Object.assign(place(node, view, piece[edge]), values);
    }
  }

  function onChange() {
    if (drag && !drag.isOver && drag.revision !== session.cut.revision) return cancelDrag();
    if (drag) return;
    const isSame = preview.showsSource ? !shown && wantedView(null) === view : shown === preview.piece;
    if (isSame) place(playhead, view, preview.seconds);
    else draw();
  }

  function setEdgeHere(edge) {
    return !preview.showsSource && moveEdge(preview.index, edge, { action: "trim", seconds: preview.seconds });
  }

  function takeHandle(edge) {
    preview.pause();
    preview.showPiece(preview.index, preview.piece[edge]);
    handles[edge].focus();
  }

  const scrub = (event) => preview.show(clamp(secondsAt(track, view, event.clientX), view.start, view.end - 0.01));
  track.addEventListener("click", (event) => event.target.matches(".handle") || scrub(event));
  session.watch(onChange);
  preview.watch(onChange);
  bindKeys(
    [
      { keys: ["[", "]"], does: "Take the piece's start or end", run: ({ key }) => takeHandle(key === "[" ? "start" : "end") },
      { keys: ["ArrowLeft", "ArrowRight"], does: "Move it to a cut or pause; with Shift, by a frame", run: () => false }, // the handles take these
      { keys: ["i", "o"], does: "Start or end the piece here", run: ({ key }) => setEdgeHere(key === "i" ? "start" : "end") },
      { keys: ["Escape"], does: "Back to the summary", run: () => (drag ? cancelDrag() : preview.showsSource && preview.showPiece(preview.index)) },
    ],
    signal,
  );
  return track;
}
