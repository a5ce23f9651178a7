// The view in which a video's summary is corrected.
import { api } from "../shell/api.js";
import { asSentence, counted, element, fill, formatTime } from "../shell/dom.js";
import { followJob } from "../shell/jobs.js";
import { bindKeys } from "../shell/keys.js";
import { emptyState, setTitle, toast } from "../shell/shell.js";
import { button, exportControls, exportedFiles, setEnabled, undoButtons } from "./controls.js";
import { overview } from "./overview.js";
import { pieceList } from "./pieces.js";
import { Preview } from "./preview.js";
import { playOnSpace, reveal } from "./rows.js";
import { Session } from "./session.js";
import { ROUNDING_SECONDS, coverage, durationText, exactTime, indexAt, lengthOf, spansOf, totalOf } from "./times.js";
import { Transcript } from "./transcript.js";
import { trimmer } from "./trimmer.js";

const NOTICEABLE_SHARE = 0.1; // a cut that misses its length by less is not said to

export async function showSummary(root, { parts: [id], signal }) {
  const path = `summaries/${encodeURIComponent(id)}`;
  const { name, source, cut } = await opened(root, path, signal);
  const session = new Session(path, cut, signal);
  const summary = { id, name, source, session };
  const preview = new Preview(summary, signal);
  const transcript = source.sentences.length ? new Transcript(summary, preview) : null;
  const [lengthForm, actions] = [lengthControls(session, signal), pieceActions(summary, preview)];
  const lists = sidePanel(session, preview, pieceList(summary, preview), transcript, signal);

  const step = (direction) => (transcript?.hasFocus ? transcript.step(direction) : preview.showPiece(preview.index + direction));
  bindKeys(
    [
      { keys: ["ArrowUp", "ArrowDown"], does: "The piece or sentence before, or after", run: ({ key }) => step(key === "ArrowUp" ? -1 : 1) },
      { keys: ["a"], does: "Keep it, or add what is on screen", run: () => (transcript?.hasFocus ? transcript : actions).keep() },
      { keys: ["d", "Delete", "Backspace"], does: "Drop it", run: (event) => event.repeat || (transcript?.hasFocus ? transcript : actions).drop() },
    ],
    signal,
  );

  const tools = element("div.row.tools", {}, undoButtons(session, signal), exportControls(session, signal));
  const stage = element("section.stage", { "aria-label": "The cut" }, preview.element, actions.element, trimmer(summary, preview, signal), overview(summary, preview), legend(source));
  root.classList.add("editing");
  fill(root, element("header", {}, heading(summary), tools), element("div.desk", {}, stage, element("div.side", {}, lengthForm, lists, exportedFiles(session))));
  // Another sound track or other subtitles give another transcript.
  session.watch(({ analysis }) => analysis === cut.analysis || location.reload());
}

// The summary is made first, if there is none.
async function opened(root, path, signal) {
  let wasMade = false;
  for (;;) {
    const answer = await api(`${path}/open`, { method: "POST", signal });
    setTitle(answer.name);
    if (!answer.job) return answer;
    const explanation = "The whole video is watched once, which can take a few minutes for a long one. You can leave this page meanwhile.";
    fill(root, emptyState(`Summarizing ${answer.name}`, element("p", {}, explanation)));
    const { state, error } = await followJob(answer.job, { signal });
    if (state === "done" && !wasMade) {
      wasMade = true;
      continue;
    }
    await new Promise((retry) => {
      const cause = {
        failed: asSentence(error),
        cancelled: "It was cancelled. The finished steps are kept.",
        done: "Its analysis does not stay in the cache. Raise cache-limit in the settings.",
      }[state];
      fill(root, emptyState(`${answer.name} has no summary yet`, element("p", { role: "alert" }, cause), button("Try again", retry, { kind: ".primary" })));
    });
    wasMade = false;
  }
}

function heading({ name, source, session }) {
  const facts = element("p.soft");
  session.watch(({ pieces, audio_track: track }) => {
    const sound = track ? ` · exports use sound track ${track}` : "";
    facts.textContent = `${counted(pieces.length, "piece")} · ${durationText(totalOf(pieces))} of ${formatTime(source.duration)}${sound}`;
  });
  return element("div.title", {}, element("h1", {}, name), facts);
}

function legend(source) {
  const names = { chosen: "Chosen", kept: "Kept by you", dropped: "Dropped", importance: "Importance", ...(source.pauses.length && { pause: "Pause" }) };
  const items = Object.entries(names).map(([kind, name]) => element("span", {}, element(`i.${kind}`), name));
  return element("p.soft.hints", {}, items, element("span", {}, "Any moment on the strips can be watched and added."));
}

function lengthControls(session, signal) {
  const lengths = element("datalist", { id: "lengths" }, ["30s", "1m", "2m", "5%", "15%", "30%", "auto"].map((value) => element("option", { value })));
  const field = element("input", { type: "text", id: "length", required: true, autocomplete: "off", spellcheck: false, enterKeyHint: "go", title: "Such as 30s, 2m, 1:30, 15%, or auto to drop only dead time" });
  field.setAttribute("list", lengths.id);
  const fit = element("button.button", { title: "Choose the pieces for this length, with all that you kept and dropped" }, "Fit");
  const reset = button("Start over", startOver, { kind: ".quiet.small", title: "Forget every correction" });
  const [meter, note] = [element("div.meter", {}, element("div")), element("p.soft")];
  const form = element("form.panel.length", { onsubmit }, element("div.row", {}, element("label", { htmlFor: field.id }, "Length"), field, lengths, fit, reset), meter, note);

  // A selection can take seconds in a long video. Edits made meanwhile would be to the wrong pieces.
  async function select(edit) {
    fit.textContent = "Fitting…";
    form.closest("main").ariaBusy = "true";
    const wasSaved = await session.editAlone(edit);
    fit.textContent = "Fit";
    form.closest("main").ariaBusy = null;
    return wasSaved;
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (await select({ action: "fit", length: field.value })) field.blur();
    else field.select();
  }

  async function startOver() {
    if (reset.ariaDisabled || !(await select({ action: "reset" }))) return;
    toast("Every correction is forgotten.", { action: { label: "Undo", run: () => session.undo() } });
  }

  session.watch((cut, before) => {
    if (cut.length !== before?.length) field.value = cut.length;
    const [seconds, budget] = [totalOf(cut.pieces), cut.budget];
    const isOver = budget && seconds > budget + 0.05;
    const isShort = budget && seconds < (1 - NOTICEABLE_SHARE) * budget;
    meter.hidden = !budget;
    meter.classList.toggle("over", isOver);
    meter.firstChild.style.width = `${100 * Math.min(1, seconds / budget)}%`;
    const gap = isOver ? `, which is ${durationText(seconds - budget)} too long` : isShort ? `, with room for ${durationText(budget - seconds)}` : "";
    note.textContent = budget ? `${durationText(seconds)} of ${durationText(budget)}${gap}` : `${durationText(seconds)}, without the dead time`;
    setEnabled(reset, cut.is_corrected);
  });
  field.addEventListener("keydown", ({ key }) => key === "Escape" && Object.assign(field, { value: session.cut.length }).blur());
  bindKeys([{ keys: ["f"], does: "Fit it to a length", run: () => field.select() }], signal);
  return form;
}

// The line under the player: what is on screen, and what can be done with it.
function pieceActions({ source, session }, preview) {
  const isKept = () => coverage(spansOf(session.cut.keep), preview.piece) === "all";
  const keep = () => session.edit(() => (preview.showsSource ? { action: "add", seconds: Math.min(preview.seconds, source.duration - ROUNDING_SECONDS) } : { action: isKept() ? "release" : "keep", ...preview.piece }));
  const drop = () => session.edit(() => !preview.showsSource && { action: "drop", ...preview.piece });
  const [label, times] = [element("strong"), element("span.soft")];
  const keepButton = button("Keep", keep, { title: "Hold this piece in the summary at any length (A)" });
  const forPiece = element("div.row", {}, keepButton, button("Drop", drop, { title: "Take this piece out (D)" }));
  const add = button("Add this", keep, { kind: ".primary", title: "Add the sentence or the shot that is on screen (A)" });
  const forSource = element("div.row", {}, add, button("Back to the summary", () => preview.showPiece(preview.index)));
  const setText = (node, text) => node.textContent === text || (node.textContent = text);

  function update() {
    const { showsSource, piece, index, seconds } = preview;
    if (preview.isTrimming) return;
    [forPiece.hidden, forSource.hidden] = [showsSource, !showsSource];
    setText(label, showsSource ? "Source" : `Piece ${index + 1} of ${session.cut.pieces.length}`);
    const where = indexAt(session.cut.pieces, seconds) < 0 ? "not in the summary" : "in the summary";
    setText(times, showsSource ? `${exactTime(seconds)} · ${where}` : `${exactTime(piece.start)} – ${exactTime(piece.end)} · ${durationText(lengthOf(piece))}`);
    keepButton.ariaPressed = isKept();
  }

  session.watch(update);
  preview.watch(update);
  return { keep, drop, element: element("div.actions", {}, element("p", {}, label, times), forPiece, forSource) };
}

function sidePanel(session, preview, pieces, transcript, signal) {
  for (const list of [pieces, transcript?.list]) if (list) playOnSpace(list, () => preview.toggle());
  if (!transcript) return element("div.panel.lists", {}, element("div.tabs", {}, element("h2", {}, "Pieces")), pieces);
  const tabs = [button("Pieces", () => choose(false), { kind: ".quiet" }), button("Transcript", () => choose(true), { kind: ".quiet" })];

  function choose(showsTranscript) {
    [pieces.hidden, transcript.element.hidden] = [showsTranscript, !showsTranscript];
    [tabs[0].ariaPressed, tabs[1].ariaPressed] = [!showsTranscript, showsTranscript];
    reveal(showsTranscript ? transcript.list : pieces);
  }

  function switchByKey() {
    choose(transcript.element.hidden);
    if (pieces.hidden) transcript.focus();
    else pieces.querySelector("[aria-current] .choice").focus();
  }

  choose(false);
  bindKeys(
    [
      { keys: ["t"], does: "Switch between the pieces and the transcript", run: switchByKey },
      { keys: ["/"], does: "Find words in the transcript", run: () => (choose(true), transcript.filter.select()) },
    ],
    signal,
  );
  return element("div.panel.lists", {}, element("div.tabs", {}, tabs), pieces, transcript.element);
}
