const video = document.querySelector("video");
const timeline = document.getElementById("timeline");
const playhead = document.getElementById("playhead");
const cards = document.querySelectorAll("button.card");
const INSIDE = 0.02; // seconds into a shot, so that the frame before it never shows

// Where each shot starts in the summary.
let elapsed = 0;
const offsets = spans.map(([start, end]) => (elapsed += end - start) - (end - start));
let current = 0;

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

timeline.addEventListener("click", (event) => {
  const box = timeline.getBoundingClientRect();
  seek((total * (event.clientX - box.left)) / box.width);
});
timeline.addEventListener("keydown", (event) => {
  const goals = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: spans.length - 1 };
  if (event.key in goals) seek((spans[goals[event.key]] ?? spans[current])[0]);
  else if (event.key === " " && video) video.paused ? video.play() : video.pause();
  else return;
  event.preventDefault();
});
cards.forEach((card, index) =>
  card.addEventListener("click", () => {
    seek(spans[index][0]);
    video?.scrollIntoView({ block: "nearest" });
  }),
);
video?.addEventListener("timeupdate", () => {
  const index = offsets.findLastIndex((offset) => offset <= video.currentTime);
  show(index, spans[index][0] + video.currentTime - offsets[index]);
});
