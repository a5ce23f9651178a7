// Shows the view that the address names, as in #/summary/ID?name=value. The server never sees that.
import * as editing from "../editing/editing.js";
import { ApiError, isAbort } from "./api.js";
import { element, fill } from "./dom.js";
import { pollJobs } from "./jobs.js";
import { showLibrary } from "./library.js";
import { showSearch } from "./search.js";
import { emptyState, setTitle, showError } from "./shell.js";

// A view is a function of an empty <main>, and of { parts, query, signal }. The signal aborts when
// the user leaves it.
const views = new Map(Object.entries({ search: showSearch, library: showLibrary, ...editing.views }));
let leaving = new AbortController();

async function showView() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [path, query] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/s);
  const [name, ...parts] = (path || "search").split("/");
  const root = element("main");
  fill(document.getElementById("view"), root);
  setTitle("");
  for (const link of document.querySelectorAll("nav [data-view]")) link.ariaCurrent = link.dataset.view === name ? "page" : null;
  try {
    if (!views.has(name)) throw new ApiError("There is no such page.", 404);
    await views.get(name)(root, { parts: parts.map(decodeURIComponent), query: new URLSearchParams(query), signal });
  } catch (error) {
    if (isAbort(error)) return;
    const back = element("a.button", { href: "#/search" }, "Go to the search");
    fill(root, emptyState("This cannot be shown", element("p", { role: "alert" }, error.message), back));
    if (!(error instanceof ApiError)) reportError(error);
  }
}

// So a button's handler needs no catch of its own: a refused request becomes a message.
addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof ApiError || isAbort(event.reason))) return;
  event.preventDefault();
  showError(event.reason);
});
history.scrollRestoration = "manual";
addEventListener("hashchange", showView);
showView();
pollJobs();
