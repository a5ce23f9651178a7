// The search box and its filters. Their names are those of the address, and of `videograph find`.
import { element, fill, formatTime } from "./dom.js";
import { stillAddress } from "./media.js";

const TYPING_PAUSE_MS = 300;
const KINDS = { "": "All", picture: "Seen", speech: "Said" };
const DATE = /^(\d{4}(-\d\d?){0,2})?$/;
const FIELDS = {
  include: { label: "Name, folder or drive has", example: "holiday" },
  exclude: { label: "and does not have", example: "*.ts" },
  since: { label: "Recorded from", example: "2019", isWhole: (text) => DATE.test(text) },
  until: { label: "until", example: "2021-07", isWhole: (text) => DATE.test(text) },
};
export const NO_FILTERS = Object.fromEntries(Object.keys(FIELDS).map((name) => [name, ""]));
export const WEAK_SCORE = "0.2"; // the least that "Weaker matches" lists

export class SearchForm {
  #change;
  #timer = 0;
  #typingIn = null; // the field whose pauses have already made an entry in the history

  constructor(change, goToResults, signal) {
    this.#change = change;
    this.box = this.#input("q", { type: "search", placeholder: "Search what is seen or said", "aria-label": "Search", enterKeyHint: "search" });
    this.box.addEventListener("keydown", (event) => {
      if (event.key === "ArrowDown") goToResults();
      else if (event.key === "Escape" && !this.box.value) this.box.blur();
      else return;
      event.preventDefault();
    });
    this.fields = Object.entries(FIELDS).map(([name, { example }]) => this.#input(name, { type: "text", placeholder: `e.g. ${example}` }));
    this.kinds = Object.entries(KINDS).map(([kind, label]) => this.#button(label, () => change({ in: kind }), { value: kind }));
    this.weak = this.#button("Weaker matches", () => change({ min_score: this.weak.ariaPressed === "true" ? "" : WEAK_SCORE }));
    this.toggle = this.#button("Filters", () => this.#openFilters(this.filters.hidden), { "aria-controls": "filters" });
    this.example = element("div", { id: "example", hidden: true });
    this.filters = element(
      "div",
      { id: "filters", hidden: true },
      this.fields.map((field) => element("label", {}, element("span.soft", {}, FIELDS[field.name].label), field)),
      this.#button("Clear", () => change(NO_FILTERS)),
    );
    this.kindGroup = element("div.segments", { role: "group", "aria-label": "Search in" }, this.kinds);
    const choices = element("div.row", {}, this.kindGroup, this.weak, this.toggle);
    this.element = element("search", {}, this.box, choices, this.filters, this.example);
    signal.addEventListener("abort", () => this.#stopTimer());
  }

  focus({ select = true } = {}) {
    this.box.focus({ preventScroll: !select });
    if (select) this.box.select();
  }

  show(search) {
    for (const input of [this.box, ...this.fields]) {
      const value = search[input.name] ?? "";
      if (input.value.trim() !== value) input.value = value;
    }
    for (const button of this.kinds) button.ariaPressed = String(button.value === (search.in ?? ""));
    this.kindGroup.hidden = Boolean(search.like);
    this.weak.ariaPressed = String(Boolean(search.min_score));
    const inUse = this.fields.filter((field) => search[field.name]).length;
    fill(this.toggle, "Filters", inUse > 0 && element("span.badge", {}, inUse));
    this.#openFilters(inUse > 0 || !this.filters.hidden);
    this.example.hidden ||= !search.like;
  }

  // The shot that "More like this" started from.
  showExample(video, search) {
    this.example.hidden = !video;
    if (!video) return;
    const still = element("img", { src: stillAddress(video.id, search.at ?? 0), alt: "" });
    const words = element("span", {}, "Shots like ", element("strong", {}, video.name), ` at ${formatTime(Number(search.at ?? 0))}`);
    fill(this.example, still, words, this.#button("Clear", () => this.#change({ like: "", at: "" })));
  }

  #stopTimer() {
    clearTimeout(this.#timer);
    this.#timer = 0;
  }

  #openFilters(isOpen) {
    this.filters.hidden = !isOpen;
    this.toggle.ariaExpanded = String(isOpen);
  }

  #button(label, onclick, properties) {
    return element("button.button.small", { type: "button", onclick, ...properties }, label);
  }

  #input(name, properties) {
    const input = element("input", { name, autocomplete: "off", spellcheck: false, ...properties });
    const submit = (isFinished) => {
      this.#stopTimer();
      const value = input.value.trim();
      if (!isFinished && FIELDS[name]?.isWhole?.(value) === false) return;
      const continues = this.#typingIn === input;
      const before = location.hash;
      this.#change({ [name]: value, ...(name === "q" && value && { like: "", at: "" }) }, { continues });
      this.#typingIn = !isFinished && (continues || location.hash !== before) ? input : null;
    };
    input.addEventListener("input", () => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => submit(false), TYPING_PAUSE_MS);
    });
    input.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && submit(true));
    input.addEventListener("blur", () => {
      if (this.#timer) submit(true);
      this.#typingIn = null;
    });
    return input;
  }
}
