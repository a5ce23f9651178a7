const transcript = document.getElementById("transcript");
const kept = [...transcript.querySelectorAll("mark")];
const LEAD_IN = 0.1; // seconds before a sentence's first word, where the summary has them
let spoken = null;

function highlight(sentence) {
  spoken?.removeAttribute("aria-current");
  (spoken = sentence)?.setAttribute("aria-current", "true");
}

// A long sentence may be kept only in part. Then it plays from where that part starts.
function play(sentence) {
  const start = Number(sentence.dataset.start), end = Number(sentence.dataset.end);
  const span = spans.find(([from, to]) => to > start + INSIDE && from < end);
  seek(span ? Math.max(span[0], start - LEAD_IN) : start);
  highlight(sentence);
  video?.scrollIntoView({ block: "nearest" });
  video?.play().catch(() => {}); // a later click may interrupt it
}

transcript.addEventListener("click", (event) => event.target.matches("mark") && play(event.target));
transcript.addEventListener("keydown", (event) => {
  if (!event.target.matches("mark") || !["Enter", " "].includes(event.key)) return;
  event.preventDefault();
  play(event.target);
});
video?.addEventListener("timeupdate", () => {
  const seconds = spans[current][0] + video.currentTime - offsets[current];
  highlight(kept.find(({ dataset }) => dataset.start - 2 * LEAD_IN <= seconds && seconds < dataset.end));
});

// Browsers do not show an MP4's own subtitles, and load no track for a page that is a file.
if (video && subtitles.length) {
  const track = video.addTextTrack("subtitles", "Transcript", transcript.lang);
  for (const [start, end, text] of subtitles)
    track.addCue(new VTTCue(start, end, text.replaceAll("&", "&amp;").replaceAll("<", "&lt;")));
}
