// What the library holds: a watch on its state, and the view of its folders and failures.
import { api } from "./api.js";
import { asSentence, counted, element, fill } from "./dom.js";
import { followJob } from "./jobs.js";
import { emptyState, setTitle } from "./shell.js";

const INDEXING_POLL_MS = 1500;
const IDLE_POLL_MS = 5000; // a drive may be plugged in, or cron may index

// Calls back now, and again whenever the state differs. Gives a function that looks at once.
export function onLibrary(callback, signal) {
  let [timer, last] = [0, ""];
  const poll = async () => {
    const library = document.hidden && last ? null : await api("library", { signal }).catch(() => null);
    if (signal.aborted) return;
    clearTimeout(timer);
    timer = setTimeout(poll, library?.is_indexing ? INDEXING_POLL_MS : IDLE_POLL_MS);
    if (!library || JSON.stringify(library) === last) return;
    last = JSON.stringify(library);
    callback(library);
  };
  signal.addEventListener("abort", () => clearTimeout(timer));
  document.addEventListener("visibilitychange", poll, { signal });
  poll();
  return poll;
}

export async function showLibrary(root, { signal }) {
  setTitle("Library");
  root.id = "library";
  const [heading, list] = [element("div.bar"), element("div")];
  let shown = "";
  const showFolders = async () => {
    const { folders } = await api("library/folders", { signal });
    if (shown === (shown = JSON.stringify(folders))) return;
    const none = emptyState("Nothing is indexed yet", element("p", {}, "Add a folder with ", element("code", {}, "videograph index FOLDER"), "."));
    fill(list, folders.length ? folders.map(folderPanel) : none);
  };
  const indexAgain = async () => {
    followJob(await api("library/index", { method: "POST" }), { signal }).then(lookNow);
    lookNow();
  };
  await showFolders();
  fill(root, heading, list);
  const lookNow = onLibrary((library) => {
    const again = { type: "button", disabled: library.is_indexing, title: library.path, onclick: indexAgain };
    fill(heading, element("h1", {}, "Library"), library.path && element("button.button", again, library.is_indexing ? "Indexing…" : "Look for new videos"));
    return showFolders();
  }, signal);
}

function lengthOf(seconds) {
  return seconds < 3600 ? counted(Math.ceil(seconds / 60), "minute") : counted(Math.round(seconds / 360) / 10, "hour");
}

function folderPanel(folder) {
  const facts = [counted(folder.files, "video"), lengthOf(folder.seconds)];
  if (folder.awaiting_speech) facts.push(`${folder.awaiting_speech} not yet searchable by speech`);
  const failure = ({ name, cause }) => element("li", {}, element("strong", {}, name), element("span.soft", {}, asSentence(cause)));
  const unlisted = folder.failure_count - folder.failures.length;
  return element(
    "section.panel",
    {},
    element("h2", {}, folder.path, " ", folder.offline && element("span.badge.offline", {}, `Offline · ${folder.drive}`)),
    element("p.soft", {}, facts.join(" · ")),
    folder.failure_count > 0 && [
      element("h3.bad", {}, `${counted(folder.failure_count, "file")} could not be indexed`),
      element("ul", {}, folder.failures.map(failure)),
      unlisted > 0 && element("p.soft", {}, element("code", {}, "videograph library"), ` lists the other ${unlisted}.`),
    ],
  );
}
