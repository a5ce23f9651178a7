// The search view: a form, a list of hits or videos, and a viewer. The address holds the search.
import { api, isAbort } from "./api.js";
import { counted, element, fill } from "./dom.js";
import { bindKeys } from "./keys.js";
import { onLibrary } from "./library.js";
import { Results } from "./results.js";
import { SearchForm } from "./search_form.js";
import { nothingFound } from "./search_empty.js";
import { hashOf, setTitle } from "./shell.js";
import { Viewer } from "./viewer.js";

const VIDEOS_A_PAGE = 60;
const HITS_A_PAGE = 18; // a longer list costs more, since more videos are read for it
const MOST_AT_ONCE = 600; // as the server allows

export function showSearch(root, { query, signal }) {
  return new SearchView(root, Object.fromEntries(query), signal).start();
}

class SearchView {
  #root;
  #signal;
  #search; // the names and values in the address
  #items = []; // each { video, hit }; a video that is only browsed has no hit
  #answer = null; // the latest for this search
  #library = null;
  #asking = null; // aborts the request that is on its way
  #count = element("p.soft", { id: "count", role: "status" });
  #update = element("button.button.small", { type: "button", hidden: true, onclick: () => this.#refresh() }, "The library has changed: update");
  #failures = element("a.bad", { href: "#/library" });
  #message = element("div");
  #more = element("button.button", { id: "more", type: "button", hidden: true, onclick: () => this.#askForMore() }, "Show more");

  constructor(root, search, signal) {
    [this.#root, this.#search, this.#signal] = [root, search, signal];
    this.form = new SearchForm((changes, options) => this.change(changes, options), () => this.results.focus(), signal);
    bindKeys([{ keys: ["/"], does: "Search", run: () => this.form.focus() }], signal);
    this.results = new Results((item, options) => this.viewer.show(item, options), () => this.form.focus(), signal);
    this.viewer = new Viewer((video, seconds) => this.#moreLike(video, seconds), () => this.results.focus(), signal);
  }

  async start() {
    const signal = this.#signal;
    const status = element("div.row", { id: "status" }, this.#count, this.#update, this.#failures);
    const list = element("section", { id: "list", "aria-label": "Results" }, status, this.#message, this.results.element, this.#more);
    this.#root.id = "search";
    fill(this.#root, element("h1.unseen", {}, "Search"), this.form.element, list, this.viewer.element);
    onLibrary((library) => this.#libraryChanged(library), signal);

    // Hits are ranked afresh for a longer list, so only videos are added by scrolling.
    const nearEnd = new IntersectionObserver(([end]) => end.isIntersecting && !this.#isSearching && this.#askForMore(), { rootMargin: "600px" });
    nearEnd.observe(this.#more);
    addEventListener("pagehide", () => this.#rememberPlace(), { signal });
    signal.addEventListener("abort", () => {
      nearEnd.disconnect();
      this.#asking?.abort();
      this.#rememberPlace();
    });

    const place = JSON.parse(sessionStorage.getItem(this.#hash)) ?? {};
    this.#showSearch();
    if (!place.scroll && matchMedia("(pointer: fine)").matches) this.form.focus({ select: false });
    if (!(await this.#ask({ count: place.count, chosen: place.chosen }))) return;
    scrollTo(0, place.scroll ?? 0);
  }

  // `continues` is for the later keystrokes of one query, which Back should not step through.
  change(changes, { continues = false } = {}) {
    const before = this.#hash;
    this.#rememberPlace();
    if (continues) sessionStorage.removeItem(before);
    this.#search = Object.fromEntries(Object.entries({ ...this.#search, ...changes }).filter(([, value]) => value));
    if (this.#hash === before && (this.#answer || this.#asking)) return;
    if (this.#hash !== before) history[continues ? "replaceState" : "pushState"](null, "", this.#hash);
    this.#answer = null;
    this.#showSearch();
    this.#ask().then((isShown) => isShown && scrollTo(0, 0));
  }

  get #hash() {
    return hashOf(["search"], this.#search);
  }

  get #isSearching() {
    return Boolean(this.#search.q || this.#search.like);
  }

  #showSearch() {
    this.form.show(this.#search);
    setTitle(this.#search.q ?? (this.#search.like ? "Similar shots" : ""));
    document.querySelector('nav [data-view="search"]').href = this.#hash;
  }

  #moreLike(video, seconds) {
    this.change({ q: "", in: "", like: video.id, at: seconds.toFixed(2) });
  }

  #rememberPlace() {
    if (!this.#answer) return;
    sessionStorage.setItem(this.#hash, JSON.stringify({ count: this.#items.length, scroll: scrollY, chosen: this.results.chosenKey }));
  }

  #refresh() {
    return this.#ask({ count: this.#items.length });
  }

  #askForMore() {
    if (this.#asking || !this.#answer?.has_more) return;
    return this.#ask(this.#isSearching ? { count: this.#items.length + HITS_A_PAGE } : { appends: true });
  }

  // Each request aborts the one before, so a slow answer never replaces a newer one.
  async #ask({ count = 0, chosen, appends = false } = {}) {
    this.#asking?.abort();
    const { signal } = (this.#asking = new AbortController());
    const keepsChoice = Boolean(this.#answer); // the list only grows
    this.#root.ariaBusy = "true";
    this.#update.hidden = true;
    if (!this.#answer && !this.#items.length) fill(this.#count, this.#isSearching ? "Searching…" : "");
    try {
      const { answer, items } = await (this.#isSearching ? this.#fetchHits(count, signal) : this.#fetchVideos(count, appends, signal));
      [this.#answer, this.#items, this.#asking] = [answer, items, null];
      this.form.showExample(answer.example, this.#search);
      this.#showAnswer(chosen ?? (keepsChoice ? this.results.chosenKey : undefined));
      return true;
    } catch (error) {
      if (isAbort(error)) return false;
      [this.#answer, this.#items, this.#asking] = [null, [], null];
      this.#showAnswer(chosen, error);
      return false;
    } finally {
      if (!signal.aborted) this.#root.ariaBusy = null;
    }
  }

  async #fetchHits(count, signal) {
    const top = Math.min(Math.max(count, HITS_A_PAGE), MOST_AT_ONCE);
    const answer = await api("search", { query: { ...this.#search, top }, signal });
    answer.is_cut_short = answer.has_more;
    answer.has_more &&= top < MOST_AT_ONCE;
    return { answer, items: answer.hits.map(({ video, ...hit }) => ({ video, hit })) };
  }

  async #fetchVideos(count, appends, signal) {
    let [answer, items] = appends ? [this.#answer, this.#items] : [{ next: 0 }, []];
    do {
      const limit = Math.min(Math.max(count - answer.next, VIDEOS_A_PAGE), MOST_AT_ONCE);
      answer = await api("videos", { query: { ...this.#search, offset: answer.next, limit }, signal });
      items = [...items, ...answer.videos.map((video) => ({ video }))];
    } while (answer.has_more && (answer.next < count || !answer.videos.length));
    return { answer, items };
  }

  #showAnswer(chosen, error) {
    const isEmpty = !this.#items.length;
    this.#root.classList.toggle("nothing", isEmpty);
    this.results.show(this.#items, chosen, this.#search.q);
    this.#failures.hidden = this.#isSearching && !isEmpty;
    this.#more.hidden = !this.#answer?.has_more;
    fill(this.#count, isEmpty ? "" : this.#describeAnswer());
    const context = { search: this.#search, library: this.#library, error, change: (changes) => this.change(changes) };
    fill(this.#message, isEmpty && nothingFound(context));
  }

  #describeAnswer() {
    if (!this.#isSearching) return counted(this.#answer.total, "video");
    const videos = counted(new Set(this.#items.map(({ video }) => video.id)).size, "video");
    return `${this.#answer.is_cut_short ? "The best " : ""}${counted(this.#items.length, "moment")} in ${videos}`;
  }

  // Hits stay put under the user's hand. A short list of videos, or an empty list, follows the library.
  #libraryChanged(library) {
    const hasOtherDrives = this.#library && String(this.#library.offline) !== String(library.offline);
    this.#library = library;
    fill(this.#failures, library.failures ? `${counted(library.failures, "file")} could not be indexed` : "");
    if (this.#asking || !this.#answer) return;
    if (hasOtherDrives) return this.#refresh();
    if (this.#answer.edition === library.edition) return this.#showAnswer(this.results.chosenKey);
    if (this.#items.length > (this.#isSearching ? 0 : VIDEOS_A_PAGE)) this.#update.hidden = false;
    else this.#refresh();
  }
}
