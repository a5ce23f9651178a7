// What a card and the viewer both say and do about an item: a { video, hit }, or a { video } alone.
import * as editing from "../editing/editing.js";
import { element, formatTime } from "./dom.js";
import { hashOf } from "./shell.js";

const POSTER_SHARE = 0.3; // how far into a video its still is taken, to pass titles and slates

export function keyOf({ video, hit }) {
  return hit ? `${video.id} ${hit.kind} ${hit.start} ${hit.end}` : video.id;
}

export function posterSeconds({ video, hit }) {
  return hit ? hit.best_frame : Math.floor(POSTER_SHARE * video.duration);
}

export function timesOf({ start, end }) {
  return `${formatTime(start)}–${formatTime(end)}`;
}

export function offlineMark(video) {
  return video.offline && element("span.badge.offline", {}, `Offline · ${video.drive}`);
}

export function summaryAddress(video) {
  return hashOf(["summary", video.id]);
}

export function addToReel({ video, hit }, query) {
  return editing.addToReel({ video: video.id, start: hit.start, end: hit.end, label: hit.words || query });
}

// Spoken words, with those that the query also has marked.
export function quotation(words, query = "") {
  const WORD = /([\p{L}\p{N}]+)/u;
  const SHORTEST_MARKED = 4; // letters; shorter words are mostly "the" and "and"
  const typed = query.toLowerCase().split(WORD).filter((_, index) => index % 2);
  const wanted = new Set(typed.filter((word) => word.length >= SHORTEST_MARKED || typed.length === 1));
  return element("q", { dir: "auto" }, words.split(WORD).map((part) => (wanted.has(part.toLowerCase()) ? element("mark", {}, part) : part)));
}
