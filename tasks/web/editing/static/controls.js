// The controls that a summary and the reel share: undo, export, and the list of exported files.
import { address } from "../shell/api.js";
import { element, fill } from "../shell/dom.js";
import { followJob, onJobs } from "../shell/jobs.js";
import { bindKeys } from "../shell/keys.js";
import { toast } from "../shell/shell.js";

const SKIP_SECONDS = 5;
const FORMAT_NAMES = { mp4: "Video (MP4)", fcpxml: "Timeline (FCPXML)", otio: "Timeline (OTIO)", edl: "Timeline (EDL)" };

export function button(label, onclick, properties = {}) {
  const { kind = "", ...others } = properties;
  return element(`button.button${kind}`, { type: "button", onclick, ...others }, label);
}

// Unlike `disabled`, this leaves the focus where it is.
export function setEnabled(control, isEnabled) {
  control.ariaDisabled = isEnabled ? null : "true";
}

// The same as in the search.
export function bindPlayerKeys(player, signal) {
  const skip = ({ key }) => player.seek(Math.max(0, player.seconds + (key === "j" ? -SKIP_SECONDS : SKIP_SECONDS)));
  bindKeys(
    [
      { keys: [" ", "k"], does: "Play or pause", run: () => player.toggle() },
      { keys: ["j", "l"], does: `Back or on ${SKIP_SECONDS} seconds`, run: skip },
    ],
    signal,
  );
}

export function undoButtons(session, signal) {
  const undo = button("Undo", () => session.undo(), { kind: ".quiet" });
  const redo = button("Redo", () => session.redo(), { kind: ".quiet" });
  const state = element("span.soft.saved", { role: "status" });
  session.watch((cut) => {
    setEnabled(undo, cut.undo);
    setEnabled(redo, cut.redo);
    state.classList.toggle("waiting", session.waiting > 0);
    Object.assign(state, { textContent: session.waiting ? "Saving…" : "Saved", title: `In ${cut.folder}` });
  });
  bindKeys(
    [
      { keys: ["Mod+z"], does: "Undo", run: (event) => (event.shiftKey ? session.redo() : session.undo()) },
      { keys: ["Mod+Z", "Mod+y"], does: "Redo", run: () => session.redo() },
    ],
    signal,
  );
  return element("div.row.steps", {}, state, undo, redo);
}

// `isPossible` says whether a cut can be exported.
export function exportControls(session, signal, isPossible = () => true) {
  const options = session.cut.formats.map((name) => element("option", { value: name }, FORMAT_NAMES[name.split(".")[1]]));
  const format = element("select", { "aria-label": "What to export" }, options);
  const start = button("Export", startExport, { kind: ".primary" });
  let isRunning = false;

  async function startExport() {
    if (start.ariaDisabled) return;
    setRunning(true);
    const job = await session.export(format.value);
    const ended = job && (await followJob(job, { signal }));
    setRunning(false);
    if (ended?.state !== "done") return; // the shell says why
    await session.refresh();
    const [name] = Object.entries(session.cut.exports).find(([, path]) => path === ended.result) ?? [];
    if (name) toast(`Exported ${name}.`, { action: { label: "Download", run: () => downloadLink(session, name).click() } });
  }

  function setRunning(running) {
    isRunning = running;
    start.textContent = running ? "Exporting…" : "Export";
    setEnabled(start, !running && isPossible(session.cut));
  }

  session.watch(() => setRunning(isRunning));
  onJobs((jobs) => setRunning(jobs.some(({ key, state }) => key === session.cut.export_key && state === "running")), signal);
  bindKeys([{ keys: ["e"], does: "Export", run: startExport }], signal);
  return element("div.row.export", {}, format, start);
}

// Only files that hold the cut on screen are listed.
export function exportedFiles(session) {
  const panel = element("div.panel.exported");
  let shown = "";
  session.watch(({ exports, revision, folder }) => {
    const state = JSON.stringify([exports, revision]);
    if (state === shown) return;
    shown = state;
    const links = Object.keys(exports).map((name) => downloadLink(session, name));
    panel.hidden = !links.length;
    fill(panel, element("p.row", {}, element("strong.good", {}, "Exported"), links), element("p.soft", {}, `In ${folder}`));
  });
  return panel;
}

function downloadLink({ path, cut }, name) {
  return element("a", { href: address(`${path}/exports/${name}`, { revision: cut.revision }), download: "", title: "Download a copy" }, name);
}
