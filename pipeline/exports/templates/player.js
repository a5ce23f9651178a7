// Plays exactly a list of spans, from one file or several. It needs style.css and nothing else.
//
//   const player = new SpanPlayer(element, [{ src, start, end }], { label, remedy });
//
// A span's times are seconds on its file's own clock, and `end` is the first frame left out. It may
// have a `name` for messages, and a `fallback`: another { src, start } with the same footage, for
// when the browser cannot play `src`. With `toEnd`, it runs to the end of its file, and `end` is only
// an estimate. An <img> in the element is the poster. The element gets a "playerchange" event
// whenever the position or the state changes.
//
// A file with an `open(video, seconds)` loads the element itself before each seek, and its `src` is
// only a name. The seek waits for its promise. If it fails, it may leave a message as the span's
// `problem`.
//
// A <video> cannot be stopped on a given frame. So the videos are hidden, and only the frames that
// belong to a span are copied to a canvas.
window.SpanPlayer = (() => {
  "use strict";
  const INSIDE_SECONDS = 0.004; // a seek stays this far from an edge, since files round their times
  const NUDGE_SECONDS = 0.002;
  const GUARD_SECONDS = 0.05; // browsers draw ahead of their clock, so the picture holds this long before an end
  const USUAL_FRAME_WAIT_MS = 150; // a frame may arrive this long after its seek has ended
  const LONGEST_FRAME_WAIT_MS = 1500; // on a busy machine
  const STEP_SECONDS = 1; // for an arrow key

  const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
  const lengthOf = (span) => span.end - span.start;
  const clock = (seconds) => {
    const tenths = Math.round(seconds * 10);
    return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
  };
  const add = (parent, tag, className, properties) =>
    parent.appendChild(Object.assign(document.createElement(tag), { className }, properties));
  const setLabel = (element, text) => element.setAttribute("aria-label", (element.title = text));

  // One hidden video.
  class Deck {
    video = Object.assign(document.createElement("video"), { playsInline: true, preload: "auto" });
    #src = null;
    #shift = 0; // from a span's times to those of the file that is loaded for it
    #frameSeconds = NaN;
    #cued = null;
    #onVideoEvent = () => {};

    constructor() {
      const onFrame = (_, frame) => {
        this.video.requestVideoFrameCallback(onFrame);
        this.#frameSeconds = frame.mediaTime;
        this.#onVideoEvent();
        if (this === decks[0]) active?.onFrame();
      };
      this.video.requestVideoFrameCallback(onFrame);
      this.video.setAttribute("aria-hidden", "true");
      for (const type of ["loadedmetadata", "loadeddata", "seeked", "error", "timeupdate", "ended"])
        this.video.addEventListener(type, () => {
          this.#onVideoEvent();
          if (this === decks[0]) active?.onClock();
        });
    }

    get seconds() {
      return this.video.currentTime - this.#shift;
    }

    // Makes a frame ready. Gives null, or why it cannot. It never settles if another cue follows.
    cue(span, seconds) {
      if (this.#cued?.span !== span || this.#cued.seconds !== seconds)
        this.#cued = { span, seconds, problem: this.#cueAny(span, seconds) };
      return this.#cued.problem;
    }

    play() {
      this.#cued = null;
      return this.video.play();
    }

    async #cueAny(span, seconds) {
      let problem = null;
      for (let file = span; file; file = file.fallback) {
        if (file.fallback && file.fallback.src === this.#src && !this.video.error) continue;
        this.#shift = file.start - span.start;
        problem = await this.#cueFile(file, seconds + this.#shift);
        if (!problem) return null;
      }
      this.#cued = this.#src = null; // so that the next try loads it afresh
      return problem;
    }

    async #cueFile({ src, open }, seconds) {
      const video = this.video;
      video.pause();
      if (this.#src !== src || video.error) {
        if (!open) video.src = src;
        this.#src = src;
      }
      let isOpen = !open;
      open?.(video, seconds).then(() => ((isOpen = true), this.#onVideoEvent()));
      await this.#until(() => video.error || (isOpen && video.readyState >= video.HAVE_METADATA));
      if (video.error) return "its format is not one that browsers know, or the file has moved";
      if (!video.videoWidth) return "it has no decoder for the picture";
      // A seek to where it paused may bring no new frame, though the next one is already showing.
      const isThere = Math.abs(video.currentTime - seconds) < NUDGE_SECONDS / 2;
      video.currentTime = Math.max(0, seconds - (isThere ? NUDGE_SECONDS : 0));
      this.#frameSeconds = NaN;
      await this.#until(() => video.error || (!video.seeking && video.readyState >= video.HAVE_CURRENT_DATA));
      if (video.error) return "the file is damaged there, or could not be read";
      if (Math.abs(video.currentTime - seconds) > GUARD_SECONDS && seconds < video.duration)
        return "it cannot seek in this file";
      await this.#frameAt(seconds);
      return null;
    }

    // A frame from well before the time is either left over from before the seek, or a long one.
    #frameAt(seconds) {
      const since = performance.now();
      for (const wait of [USUAL_FRAME_WAIT_MS, LONGEST_FRAME_WAIT_MS]) setTimeout(() => this.#onVideoEvent(), wait + 2);
      return this.#until(() => {
        const [age, waited] = [seconds - this.#frameSeconds, performance.now() - since];
        const hasFrame = age >= 0 && (age < GUARD_SECONDS || waited >= USUAL_FRAME_WAIT_MS);
        return hasFrame || document.hidden || waited >= LONGEST_FRAME_WAIT_MS; // a hidden tab gets no frames
      });
    }

    #until(isReady) {
      return new Promise((resolve) => (this.#onVideoEvent = () => isReady() && resolve())());
    }
  }

  // All players share two decks: one plays, and the other waits at the next span's first frame.
  // So only one player runs at once, and a page of many holds only two files open.
  const decks = [];
  const backstage = document.createElement("canvas");
  let active = null;
  let isMuted = false;

  document.addEventListener(
    "play",
    ({ target }) => {
      if (!decks.some((deck) => deck.video === target)) active?.pause();
      for (const video of document.querySelectorAll("video")) if (video !== target) video.pause();
    },
    true,
  );

  return class SpanPlayer {
    spans = [];
    index = 0; // of the current span
    sourceSeconds = 0; // the position, in that span's times
    playing = false;
    ended = false;
    problem = ""; // why it cannot play, as it is shown
    #isRunning = false; // whether the deck is playing the current span
    #request = 0; // counts seeks, so that only the latest is acted on
    #timer = 0;
    #options;
    #parts;

    constructor(element, spans = [], options = {}) {
      this.element = element;
      this.#options = options;
      const poster = element.querySelector("img");
      const screen = add(element, "div", "screen");
      const canvas = add(screen, "canvas", "", { hidden: true });
      if (poster) screen.prepend(poster);
      const message = add(screen, "p", "problem", { role: "alert" });
      const controls = add(element, "div", "controls");
      const play = add(controls, "button", "play", { type: "button" });
      const slider = add(controls, "input", "", { type: "range", step: "any" });
      const time = add(controls, "span", "time");
      const mute = add(controls, "button", "mute", { type: "button" });
      const enlarge = add(controls, "button", "enlarge", { type: "button", hidden: !document.fullscreenEnabled });
      this.#parts = { screen, canvas, message, play, slider, time, mute };
      element.classList.add("span-player");
      element.setAttribute("role", "group");
      element.setAttribute("aria-label", options.label ?? "Player");
      slider.setAttribute("aria-label", "Position");
      setLabel(enlarge, "Full screen");

      for (const target of [screen, play]) target.addEventListener("click", () => this.toggle());
      slider.addEventListener("input", () => this.seek(slider.valueAsNumber));
      slider.addEventListener("keydown", (event) => {
        const step = { ArrowLeft: -STEP_SECONDS, ArrowRight: STEP_SECONDS }[event.key];
        if (event.altKey || event.ctrlKey || event.metaKey || !(step || event.key === " ")) return;
        event.preventDefault();
        step ? this.seek(this.seconds + step) : this.toggle();
      });
      mute.addEventListener("click", () => {
        isMuted = document.documentElement.classList.toggle("muted");
        for (const deck of decks) deck.video.muted = isMuted;
        for (const button of document.querySelectorAll(".span-player .mute")) setLabel(button, isMuted ? "Unmute" : "Mute");
      });
      setLabel(mute, isMuted ? "Unmute" : "Mute");
      enlarge.addEventListener("click", () =>
        document.fullscreenElement ? document.exitFullscreen() : element.requestFullscreen(),
      );
      this.load(spans);
    }

    get duration() {
      return this.#startOf(this.spans.length);
    }

    // The position, from the start of the whole list.
    get seconds() {
      return this.spans.length ? this.#startOf(this.index) + this.sourceSeconds - this.spans[this.index].start : 0;
    }

    // Stops, and takes other spans. Nothing is fetched until a play or a seek.
    load(spans) {
      this.#halt();
      const sourceSeconds = spans[0]?.start ?? 0;
      Object.assign(this, { spans, index: 0, sourceSeconds, playing: false, ended: false, problem: "" });
      this.#parts.canvas.hidden = true;
      this.#update();
    }

    // From the start of the span with this index. With none it goes on, or starts again once ended.
    play(index = this.ended ? 0 : undefined) {
      if (!this.spans.length || (this.playing && index === undefined)) return;
      this.playing = true;
      return index === undefined ? this.seekSpan(this.index, this.sourceSeconds) : this.seekSpan(index);
    }

    pause() {
      this.#halt();
      this.playing = false;
      this.#update();
    }

    toggle() {
      return this.playing ? this.pause() : this.play();
    }

    // To a time from the start of the whole list.
    seek(seconds) {
      let index = 0;
      for (; index < this.spans.length - 1 && seconds >= lengthOf(this.spans[index]); index++)
        seconds -= lengthOf(this.spans[index]);
      if (this.spans.length) return this.seekSpan(index, this.spans[index].start + seconds);
    }

    // Shows the frame at a time of one span, and plays on from there if it was playing.
    async seekSpan(index, sourceSeconds = this.spans[index].start) {
      const span = this.spans[index];
      this.#takeDecks();
      this.#halt();
      const request = this.#request;
      this.index = index;
      this.sourceSeconds = clamp(sourceSeconds, span.start, span.end);
      this.ended = index === this.spans.length - 1 && sourceSeconds >= span.end - INSIDE_SECONDS;
      this.playing &&= !this.ended;
      this.problem = "";
      this.element.setAttribute("aria-busy", "true");
      this.#update();

      const problem = await decks[0].cue(span, clamp(sourceSeconds, span.start + INSIDE_SECONDS, span.end - INSIDE_SECONDS));
      if (request !== this.#request) return;
      this.element.removeAttribute("aria-busy");
      if (problem) return this.#fail(problem);
      if (span.toEnd) span.end = decks[0].video.duration;
      this.#paint();
      if (!this.playing) return;
      this.#isRunning = true;
      decks[0].play().catch(() => request === this.#request && this.pause());
      const next = this.spans[index + 1];
      if (next) decks[1].cue(next, next.start + INSIDE_SECONDS);
    }

    // The deck calls these two.
    onFrame() {
      if (this.#isRunning) this.#paint(this.spans[this.index].end - GUARD_SECONDS);
      this.onClock();
    }

    onClock() {
      if (!this.#isRunning) return;
      if (!this.element.isConnected) return this.pause();
      const [deck] = decks;
      if (deck.video.error) return this.#fail("the file is damaged there, or could not be read");
      const secondsLeft = this.spans[this.index].end - deck.seconds;
      if (secondsLeft <= 2 * INSIDE_SECONDS || deck.video.ended) return this.#finishSpan();
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.onClock(), 1000 * (secondsLeft - INSIDE_SECONDS));
      this.sourceSeconds = deck.seconds;
      this.#update();
    }

    #finishSpan() {
      if (this.index === this.spans.length - 1) return this.seekSpan(this.index, Infinity);
      this.#halt();
      decks.reverse();
      this.seekSpan(this.index + 1);
    }

    #takeDecks() {
      if (!decks.length) decks.push(new Deck(), new Deck());
      if (active !== this) {
        active?.pause();
        this.#parts.screen.prepend(...decks.map((deck) => Object.assign(deck.video, { muted: isMuted })));
      }
      active = this;
    }

    #halt() {
      if (active === this) decks[0].video.pause();
      clearTimeout(this.#timer);
      this.#isRunning = false;
      this.#request++;
      this.element.removeAttribute("aria-busy");
    }

    #fail(reason) {
      const { name, problem } = this.spans[this.index];
      this.problem = problem ?? `This browser cannot play ${name ? `“${name}”` : "the video"}: ${reason}. ${this.#options.remedy ?? ""}`.trim();
      this.pause();
    }

    // The video runs on in another thread, so only its clock after the copy tells what was copied.
    #paint(latestSeconds = Infinity) {
      const { canvas, screen } = this.#parts;
      const { video } = decks[0];
      const scale = Math.min(1, (devicePixelRatio * screen.clientWidth) / video.videoWidth || 1);
      const [width, height] = [video.videoWidth, video.videoHeight].map((side) => Math.ceil(scale * side));
      const copy = (from, to) => {
        if (to.width !== width || to.height !== height) Object.assign(to, { width, height });
        to.getContext("2d", { alpha: false }).drawImage(from, 0, 0, width, height);
      };
      copy(video, backstage);
      if (decks[0].seconds >= latestSeconds) return;
      copy(backstage, canvas);
      canvas.hidden = false;
    }

    #startOf(index) {
      return this.spans.slice(0, index).reduce((sum, span) => sum + lengthOf(span), 0);
    }

    #update() {
      const { message, play, slider, time } = this.#parts;
      const { seconds, duration } = this;
      this.element.classList.toggle("playing", this.playing);
      setLabel(play, this.playing ? "Pause" : this.ended ? "Play again" : "Play");
      play.disabled = slider.disabled = !this.spans.length;
      Object.assign(slider, { max: duration, value: seconds });
      slider.setAttribute("aria-valuetext", (time.textContent = `${clock(seconds)} / ${clock(duration)}`));
      if (message.textContent !== this.problem) message.textContent = this.problem;
      this.element.dispatchEvent(new CustomEvent("playerchange", { bubbles: true, detail: this }));
    }
  };
})();
