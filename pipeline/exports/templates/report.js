const video = document.querySelector("video");
const timeline = document.getElementById("timeline");
const playhead = document.getElementById("playhead");
const cards = document.querySelectorAll("button.card");
const INSIDE = 0.02; // seconds into a shot, so that the frame before it never shows

// Where each shot starts in the summary.
let elapsed = 0;
const offsets = spans.map(([start, end]) => (elapsed += end - start) - (end - start));
let current = 0;

const isShortcut = (event) => event.altKey || event.ctrlKey || event.metaKey; // those are the browser's
const sourceSeconds = () => spans[current][0] + video.currentTime - offsets[current];

function show(index, seconds) {
  cards[current].removeAttribute("aria-current");
  cards[(current = index)].setAttribute("aria-current", "true");
  playhead.hidden = false;
  playhead.style.left = `${(100 * seconds) / total}%`;
  timeline.setAttribute("aria-valuenow", seconds.toFixed(1));
  timeline.setAttribute("aria-valuetext", cards[index].querySelector(".caption").textContent);
}

// Goes to a time in the source, or to the start of the nearest shot if the summary lacks it.
function seek(seconds) {
  const gaps = spans.map(([start, end]) => (seconds >= end ? seconds - end + 1e-9 : Math.max(0, start - seconds)));
  const index = gaps.indexOf(Math.min(...gaps));
  const into = gaps[index] ? 0 : seconds - spans[index][0];
  if (video) video.currentTime = offsets[index] + Math.max(into, INSIDE);
  show(index, spans[index][0] + into);
}

// Plays from the first moment of a span of the source that the summary has.
function playFrom(start, end, leadIn = 0) {
  const span = spans.find(([from, to]) => to > start + INSIDE && from < end);
  seek(span ? Math.max(span[0], start - leadIn) : start);
  video?.scrollIntoView({ block: "nearest" });
  video?.play().catch(() => {}); // a later click may interrupt it
}

function togglePlaying() {
  video?.paused ? video.play().catch(() => {}) : video?.pause();
}

// Space on the element that is current plays or pauses. On any other, it plays from there.
function onSpace(element, isCurrent, play) {
  const isSpace = (event) => video && event.key === " " && !isShortcut(event);
  element.addEventListener("keyup", (event) => isSpace(event) && event.preventDefault()); // or Firefox clicks
  element.addEventListener("keydown", (event) => {
    if (!isSpace(event)) return;
    event.preventDefault();
    if (!event.repeat) isCurrent(event.target) ? togglePlaying() : play(event.target);
  });
}

timeline.addEventListener("click", (event) => {
  const box = timeline.getBoundingClientRect();
  seek((total * (event.clientX - box.left)) / box.width);
});
timeline.addEventListener("keydown", (event) => {
  const goals = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: spans.length - 1 };
  if (isShortcut(event) || !(event.key in goals)) return;
  event.preventDefault();
  seek((spans[goals[event.key]] ?? spans[current])[0]);
});
onSpace(timeline, () => true);
cards.forEach((card, index) => {
  onSpace(card, () => index === current, () => playFrom(...spans[index]));
  card.addEventListener("click", () => {
    seek(spans[index][0]);
    video?.scrollIntoView({ block: "nearest" });
  });
});
for (const button of document.querySelectorAll("#matches button")) {
  const [start, end] = [button.dataset.start, button.dataset.end].map(Number);
  button.addEventListener("click", () => playFrom(start, end));
  onSpace(button, () => start <= sourceSeconds() && sourceSeconds() < end, () => button.click());
  if (!video) button.textContent = button.ariaLabel = "Show";
}
video?.addEventListener("timeupdate", () => {
  const index = offsets.findLastIndex((offset) => offset <= video.currentTime);
  show(index, spans[index][0] + video.currentTime - offsets[index]);
});

function showProblem() {
  video.hidden = true;
  document.getElementById("unplayable").hidden = false;
}
video?.addEventListener("error", showProblem);
if (video?.error) showProblem();
