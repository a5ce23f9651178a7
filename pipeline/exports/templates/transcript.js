const transcript = document.getElementById("transcript");
const kept = [...transcript.querySelectorAll("mark")];
const LEAD_IN = 0.1; // seconds before a sentence's first word, where the summary has them
let spoken = null;

function highlight(sentence) {
  spoken?.removeAttribute("aria-current");
  (spoken = sentence)?.setAttribute("aria-current", "true");
}

function play(sentence) {
  playFrom(Number(sentence.dataset.start), Number(sentence.dataset.end), LEAD_IN);
  highlight(sentence);
}

for (const sentence of kept) {
  sentence.addEventListener("click", () => play(sentence));
  sentence.addEventListener("keydown", (event) => event.key === "Enter" && !isShortcut(event) && play(sentence));
  onSpace(sentence, () => sentence === spoken, play);
}
video?.addEventListener("timeupdate", () => {
  const seconds = sourceSeconds();
  highlight(kept.find(({ dataset }) => dataset.start - 2 * LEAD_IN <= seconds && seconds < dataset.end));
});

// Browsers do not show an MP4's own subtitles, and load no track for a page that is a file.
if (video && subtitles.length) {
  const track = video.addTextTrack("subtitles", "Transcript", transcript.lang);
  for (const [start, end, text] of subtitles)
    track.addCue(new VTTCue(start, end, text.replaceAll("&", "&amp;").replaceAll("<", "&lt;")));
}
