// Times, and lists of { start, end } that are in time order.
import { formatTime } from "../shell/dom.js";

export const ROUNDING_SECONDS = 0.001;
const STILL_PIXELS = 100; // the usual width of a still in a strip

export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
export const lengthOf = ({ start, end }) => end - start;
export const totalOf = (spans) => spans.reduce((sum, span) => sum + lengthOf(span), 0);

// 65.43 is "1:05.4".
export function exactTime(seconds) {
  const tenths = Math.round(10 * seconds);
  return `${formatTime(Math.floor(tenths / 10))}.${tenths % 10}`;
}

export function durationText(seconds) {
  return seconds < 59.95 ? `${seconds.toFixed(1)} s` : formatTime(Math.round(seconds));
}

// The index of the first item that passes a test which all the later ones pass too.
export function firstWhere(items, test) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

// The index of the span that holds a time, or -1.
export function indexAt(spans, seconds) {
  const index = firstWhere(spans, ({ end }) => end > seconds);
  return spans[index]?.start <= seconds ? index : -1;
}

export function overlapping(spans, { start, end }) {
  const first = firstWhere(spans, (span) => span.end > start + ROUNDING_SECONDS);
  return spans.slice(first, firstWhere(spans, (span) => span.start >= end - ROUNDING_SECONDS));
}

// How much of a span the others cover: "all", "part" or "none".
export function coverage(spans, span) {
  const parts = overlapping(spans, span).map(({ start, end }) => ({ start: Math.max(start, span.start), end: Math.min(end, span.end) }));
  return !parts.length ? "none" : totalOf(parts) > lengthOf(span) - 2 * ROUNDING_SECONDS ? "all" : "part";
}

// Into equal parts that last about so long.
export function divided({ start, end }, seconds) {
  const count = Math.max(1, Math.round((end - start) / seconds));
  const edge = (number) => start + (number * (end - start)) / count;
  return Array.from({ length: count }, (_, number) => ({ start: edge(number), end: edge(number + 1) }));
}

export function spansOf(pairs) {
  return pairs.map(([start, end]) => ({ start, end }));
}

// Puts an element over its part of a track that shows `view`. A moment has no end.
export function place(node, view, start, end) {
  const percent = (seconds) => `${(100 * seconds) / lengthOf(view)}%`;
  node.style.left = percent(start - view.start);
  if (end !== undefined) node.style.width = percent(end - start);
  return node;
}

// How much of the view one still stands for. A track that is not on the page yet has no width.
export function secondsAStill(track, view) {
  return (lengthOf(view) * STILL_PIXELS) / (track.clientWidth || 0.65 * innerWidth);
}

export function secondsAt(track, view, clientX) {
  const { left, width } = track.getBoundingClientRect();
  return view.start + (lengthOf(view) * (clientX - left)) / width;
}
