// The whole source as one strip: its importance, the pieces, and what was dropped.
import { element, fill, formatTime } from "../shell/dom.js";
import { clamp, coverage, exactTime, place, secondsAt, spansOf } from "./times.js";

const CURVE_HEIGHT = 40; // in the drawing's own units
const KEY_STEPS = 100; // an arrow key moves by this part of the source, and by a second at least

export function overview({ source, session }, preview) {
  const whole = { start: 0, end: source.duration };
  const [marks, playhead] = [element("div"), element("div.playhead")];
  const slider = { role: "slider", tabIndex: 0, "aria-label": "Position in the source", "aria-valuemin": 0, "aria-valuemax": whole.end };
  const track = element("div.track.overview", slider, curve(source.importance), marks, playhead);
  const show = (seconds) => preview.show(clamp(seconds, 0, whole.end - 0.05));
  let blocks = [];
  let selected = null;

  function update() {
    place(playhead, whole, preview.seconds);
    Object.assign(track, { ariaValueNow: Math.round(preview.seconds), ariaValueText: exactTime(preview.seconds) });
    selected?.classList.remove("selected");
    (selected = preview.showsSource ? null : blocks[preview.index])?.classList.add("selected");
  }

  session.watch((cut, before) => {
    if (cut.revision === before?.revision) return;
    const kept = spansOf(cut.keep);
    const dropped = cut.drop.map(([start, end]) => place(element("div.dropped"), whole, start, Math.min(end, whole.end)));
    blocks = cut.pieces.map((piece) => place(element(`div.piece${coverage(kept, piece) === "all" ? ".kept" : ""}`), whole, piece.start, piece.end));
    fill(marks, dropped, blocks);
    update();
  });
  preview.watch(update);

  track.addEventListener("pointerdown", (event) => {
    track.setPointerCapture(event.pointerId);
    show(secondsAt(track, whole, event.clientX));
  });
  track.addEventListener("pointermove", (event) => track.hasPointerCapture(event.pointerId) && show(secondsAt(track, whole, event.clientX)));
  track.addEventListener("keydown", (event) => {
    const step = Math.max(1, whole.end / KEY_STEPS);
    const move = { ArrowLeft: -step, ArrowRight: step, Home: -whole.end, End: whole.end }[event.key];
    if (!move || event.altKey) return;
    event.preventDefault();
    show(preview.seconds + move);
  });
  const scale = element("div.scale.soft", { "aria-hidden": "true" }, [0, 1, 2, 3, 4].map((quarter) => element("span", {}, formatTime((quarter * whole.end) / 4))));
  return element("div.whole", {}, track, scale);
}

function curve(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const heights = values.map((value) => CURVE_HEIGHT * (0.1 + (0.8 * (value - low)) / (high - low || 1)));
  const [drawing, area] = ["svg", "polygon"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  const points = heights.map((height, index) => `${index},${CURVE_HEIGHT - height}`);
  area.setAttribute("points", [`0,${CURVE_HEIGHT}`, ...points, `${values.length - 1},${CURVE_HEIGHT}`].join(" "));
  drawing.setAttribute("viewBox", `0 0 ${values.length - 1} ${CURVE_HEIGHT}`);
  drawing.setAttribute("preserveAspectRatio", "none");
  return fill(drawing, area);
}
