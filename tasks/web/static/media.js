// From a video's id to what the shared SpanPlayer plays.
import { address } from "./api.js";
import { feed } from "./conversion.js";

// A span for SpanPlayer, with times on the pipeline's clock. The file is played as it is if it can
// be, and else converted while it plays. To change a span's times, make a new one.
export function spanOf(videoId, start, end, name) {
  const span = { src: address(`videos/${videoId}/file`), start, end, name };
  const open = (video, seconds) => feed(video, videoId, span, seconds);
  return Object.assign(span, { fallback: { src: `converted ${videoId}`, start, open } });
}

// The library's still that is nearest to a time. It is there even if the video's drive is not.
export function stillAddress(videoId, seconds) {
  return address(`videos/${videoId}/still`, { at: seconds });
}

// The very frame, read from the file.
export function frameAddress(videoId, seconds) {
  return address(`videos/${videoId}/frame`, { at: seconds });
}
