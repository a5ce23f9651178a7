// Feeds a <video> with footage that the server converts as it is needed, through Media Source
// Extensions. The element's currentTime is then the pipeline's clock, whatever the file's format.
import { api, isAbort, request } from "./api.js";

const WINDOW_SECONDS = 20; // converted by one request
const FIRST_SOUND_SECONDS = 6; // sound comes all at once, so its first window is shorter
const REFILL_SECONDS = 10; // the next window is asked for when less than this is ready
const RUN_OUT_SECONDS = 0.6; // a browser stalls unless a little is ready after the span's end
const REACH_SECONDS = 2; // a conversion this near to a new position will be there before a new one
const GAP_SECONDS = 0.005; // less is only rounding

const feeders = new WeakMap(); // by <video>

// Gets ready to play a span from a time. If that fails, `span.problem` says why.
// It resolves once that time's frame is there. Before then, a seek may settle for a neighbour.
export function feed(video, videoId, span, seconds) {
  let feeder = feeders.get(video);
  if (feeder?.videoId !== videoId || feeder.url !== video.src || video.error) {
    feeder?.stop();
    feeders.set(video, (feeder = new Feeder(video, videoId)));
  }
  return new Promise((resolve) => feeder.aim(span, seconds, resolve));
}

function nextEvent(target, type) {
  return new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));
}

class Feeder {
  #source = new MediaSource();
  #stopping = new AbortController();
  #tracks = [];
  #span;
  #aimedAt = 0;
  #onReady;
  #duration = 0;

  constructor(video, videoId) {
    const { signal } = this.#stopping;
    this.videoId = videoId;
    video.src = this.url = URL.createObjectURL(this.#source);
    this.#source.addEventListener("sourceclose", () => this.stop(), { signal });
    video.addEventListener("timeupdate", () => video.paused || this.aim(this.#span, video.currentTime), { signal });
    this.#open().catch((error) => this.#fail(error));
  }

  aim(span, seconds, onReady) {
    [this.#span, this.#onReady] = [span, onReady];
    this.#aimedAt = seconds;
    delete span.problem;
    this.#tellIfReady();
    this.#fill();
  }

  stop() {
    this.#stopping.abort();
    for (const track of this.#tracks) track.cancel();
    URL.revokeObjectURL(this.url);
  }

  get #position() {
    return Math.min(this.#aimedAt, this.#duration - 2 * GAP_SECONDS);
  }

  #tellIfReady() {
    const [picture] = this.#tracks;
    if (!this.#stopping.signal.aborted && picture?.readyEnd(this.#position) > this.#position) this.#onReady?.();
  }

  async #open() {
    await nextEvent(this.#source, "sourceopen");
    const { duration, tracks } = await api(`videos/${this.videoId}/playback`, { signal: this.#stopping.signal });
    if (!Object.values(tracks).every((type) => MediaSource.isTypeSupported(type)))
      throw new Error("This browser cannot play H.264 with FLAC. Try Chrome, Edge or Firefox.");
    this.#source.duration = this.#duration = duration;
    for (const [name, type] of Object.entries(tracks)) {
      const buffer = this.#source.addSourceBuffer(type);
      buffer.addEventListener("update", () => this.#tellIfReady());
      this.#tracks.push(new Track(this.videoId, name, buffer));
    }
    this.#fill();
  }

  #fill() {
    if (this.#stopping.signal.aborted || !this.#tracks.length) return;
    const position = this.#position;
    const wantedEnd = Math.min(this.#span.end + RUN_OUT_SECONDS, this.#duration);
    for (const track of this.#tracks) {
      const readyEnd = track.readyEnd(position);
      const isSatisfied = readyEnd >= Math.min(wantedEnd - GAP_SECONDS, position + REFILL_SECONDS);
      if (track.loading && !isSatisfied && !track.willReach(readyEnd)) track.cancel();
      if (track.loading || isSatisfied) continue;
      const seconds = track.name === "sound" && readyEnd === position ? FIRST_SOUND_SECONDS : WINDOW_SECONDS;
      track.load(readyEnd, Math.min(readyEnd + seconds, wantedEnd)).then(() => this.#fill(), (error) => this.#fail(error));
    }
    // The last frames play only once the browser knows that no more will come.
    const isAtEnd = (track) => !track.loading && track.readyEnd(position) >= this.#duration - GAP_SECONDS;
    if (this.#source.readyState === "open" && this.#tracks.every(isAtEnd)) this.#source.endOfStream();
  }

  #fail(error) {
    if (this.#stopping.signal.aborted) return;
    this.#span.problem = error.message;
    this.stop();
    Promise.all(this.#tracks.map((track) => track.loading?.catch(() => {}))).then(() => {
      if (this.#source.readyState === "open") this.#source.endOfStream("network"); // the player sees an error
    });
  }
}

// The picture or the sound.
class Track {
  loading = null; // a promise, while a window is on its way
  #videoId;
  #buffer;
  #window;
  #cancelling;

  constructor(videoId, name, buffer) {
    [this.#videoId, this.name, this.#buffer] = [videoId, name, buffer];
  }

  // Where the footage that is ready at a time runs out. With none, that time itself.
  readyEnd(seconds) {
    const ready = this.#ranges().find(([start, end]) => start <= seconds + GAP_SECONDS && seconds < end);
    return ready ? ready[1] : seconds;
  }

  willReach(seconds) {
    const { start, end } = this.#window;
    return start <= seconds + GAP_SECONDS && seconds < end + GAP_SECONDS && seconds < this.readyEnd(start) + REACH_SECONDS;
  }

  cancel() {
    this.#cancelling?.abort();
  }

  load(start, end) {
    const nextReady = this.#ranges().find(([other]) => other > start + GAP_SECONDS)?.[0] ?? Infinity;
    this.#window = { start, end: Math.min(end, nextReady) };
    this.#cancelling = new AbortController();
    this.loading = this.#fetch(this.#window, this.#cancelling.signal)
      .catch((error) => isAbort(error) || Promise.reject(error))
      .finally(() => (this.loading = null));
    return this.loading;
  }

  async #fetch(window, signal) {
    const response = await request(`videos/${this.#videoId}/${this.name}`, { query: window, signal });
    const buffer = this.#buffer;
    buffer.appendBuffer(new Uint8Array()); // reopens a source that has ended, which abort() needs
    await nextEvent(buffer, "updateend");
    buffer.abort(); // forgets the half of a fragment that a cancelled window may have left
    buffer.timestampOffset = Number(response.headers.get("Start-Seconds"));
    const reader = response.body.getReader();
    let hasBegun = false; // noted as it happens, since the browser may drop old footage at any time
    for (let block; !(block = await reader.read()).done; ) {
      buffer.appendBuffer(block.value);
      await nextEvent(buffer, "updateend");
      hasBegun ||= this.readyEnd(window.start) > window.start;
    }
    if (!hasBegun) throw new Error("The file is damaged there, or has changed.");
  }

  #ranges() {
    const { buffered } = this.#buffer;
    return Array.from({ length: buffered.length }, (_, index) => [buffered.start(index), buffered.end(index)]);
  }
}
