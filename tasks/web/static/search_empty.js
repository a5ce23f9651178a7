// Why a list is empty, and what to try next.
import { element } from "./dom.js";
import { NO_FILTERS, WEAK_SCORE } from "./search_form.js";
import { emptyState } from "./shell.js";

export function nothingFound({ search, library, error, change }) {
  const say = (...words) => element("p", {}, words);
  const offer = (label, changes) => element("button.button", { type: "button", onclick: () => change(changes) }, label);
  const isFiltered = Object.keys(NO_FILTERS).some((name) => search[name]);
  const unfilter = isFiltered && offer("Clear the filters", NO_FILTERS);

  if (error) {
    const unlike = search.like && offer("Show all videos", { like: "", at: "" });
    return emptyState("That did not work", element("p", { role: "alert" }, error.message), element("div.row", {}, offer("Try again", {}), unfilter, unlike));
  }
  if (!library) return null;
  if (!library.videos && library.is_indexing) return emptyState("Indexing", say("Each video appears here as soon as it can be searched."));
  if (!library.videos) {
    const command = element("code", {}, "videograph serve FOLDER");
    const details = library.path && element("a.button", { href: "#/library" }, "See what was indexed");
    return emptyState("The library is empty", say("Start this page with ", command, ", and it adds that folder’s videos."), details);
  }
  if (!search.q && !search.like) return emptyState("No video passes these filters", unfilter);
  return emptyState(
    search.q ? `No match for “${search.q}”` : "No other shot looks like this",
    search.q && say("Describe what is on screen, in English, such as “a dog runs on a beach”, or type words that are spoken."),
    library.is_indexing && say("Indexing is not finished. Matches will appear here as they are found."),
    element(
      "div.row",
      {},
      !search.min_score && offer("Show weaker matches", { min_score: WEAK_SCORE }),
      search.in && offer("Search everything", { in: "" }),
      unfilter,
      search.q && offer("Look in file names", { q: "", include: search.q }),
    ),
  );
}
