// The view in which collected hits are played, put in order and exported.
import { api } from "../shell/api.js";
import { asSentence, counted, element, fill } from "../shell/dom.js";
import { bindKeys } from "../shell/keys.js";
import { spanOf, stillAddress } from "../shell/media.js";
import { emptyState, setBadge, setTitle, toast } from "../shell/shell.js";
import { bindPlayerKeys, button, exportControls, exportedFiles, setEnabled, undoButtons } from "./controls.js";
import { markCurrent, playOnSpace } from "./rows.js";
import { Session } from "./session.js";
import { clamp, divided, durationText, exactTime, lengthOf, place, secondsAStill, secondsAt, totalOf } from "./times.js";

const identityOf = ({ video, start, end }) => [video, start, end].join();

// A video that the library has forgotten has none.
function stillOf({ video, start, end }) {
  const onerror = ({ target }) => target.removeAttribute("src");
  return element("img", { alt: "", loading: "lazy", draggable: false, src: stillAddress(video, (start + end) / 2), onerror });
}

// The pieces that play, end to end, each as wide as it is long.
function strip(player) {
  const [film, playhead] = [element("div.film"), element("div.playhead")];
  const track = element("div.track.sequence", { "aria-hidden": "true" }, film, playhead);
  const whole = () => ({ start: 0, end: player.duration });
  track.addEventListener("click", ({ clientX }) => player.seek(secondsAt(track, whole(), clientX)));
  player.element.addEventListener("playerchange", () => place(playhead, whole(), player.seconds));
  const show = (pieces) => {
    const [view, tiles] = [whole(), []];
    let elapsed = 0;
    for (const piece of pieces) {
      for (const part of divided(piece, secondsAStill(track, view)))
        tiles.push(place(stillOf({ ...piece, ...part }), view, elapsed, (elapsed += lengthOf(part))));
      tiles.push(place(element("div.mark.cut"), view, elapsed));
    }
    fill(film, tiles);
    track.hidden = !pieces.length;
  };
  return { track, show };
}

export async function showReel(root, { signal }) {
  setTitle("Reel");
  const session = new Session("reel", await api("reel", { signal }), signal);
  const screen = element("div");
  const player = new SpanPlayer(screen, [], { label: "Preview" });
  const sequence = strip(player);
  const list = element("ol.rows.pieces.hits", { "aria-label": "Pieces" });
  const [facts, warning] = [element("p.soft"), element("p.notice.bad", { role: "status" })];
  const announcer = element("p.unseen", { role: "status" });
  let playable = []; // the index in the reel of each span of the player
  let current = 0;
  let playing = 0; // the player's span, when we last looked
  let dragged = null;

  const pieces = () => session.cut.pieces;
  const problemOf = (piece) => session.cut.videos[piece.video].problem;
  const indexOf = (piece) => pieces().findIndex((other) => identityOf(other) === identityOf(piece));

  function choose(index) {
    current = clamp(index, 0, pieces().length - 1);
    if (playable.includes(current)) player.seekSpan(playable.indexOf(current));
    else player.pause();
    markCurrent(list, list.children[current]);
  }

  // `destination` is a function of the piece's index, since earlier moves may still be on their way.
  async function move(piece, destination) {
    const edit = () => {
      const [from, to] = [indexOf(piece), destination(indexOf(piece))];
      return from >= 0 && pieces()[to] && { action: "move", piece: from, to };
    };
    if (await session.edit(edit)) announcer.textContent = `Moved to place ${indexOf(piece) + 1} of ${pieces().length}`;
  }

  async function undoable(edit, message) {
    if (await session.edit(edit)) toast(message, { action: { label: "Undo", run: () => session.undo() } });
  }

  const remove = (piece) => undoable(() => indexOf(piece) >= 0 && { action: "remove", piece: indexOf(piece) }, "Removed from the reel.");

  function rowOf(piece, index) {
    const { name, problem } = session.cut.videos[piece.video];
    const times = `${exactTime(piece.start)} – ${exactTime(piece.end)} · ${durationText(lengthOf(piece))}`;
    const title = element("span.heading", {}, element("strong", {}, name), problem && element("span.badge.bad", { title: asSentence(problem) }, "Offline"));
    const text = element("span.text", {}, title, element("span.soft", {}, times), piece.label && element("span.said.soft", { dir: "auto" }, piece.label));
    const tool = (sign, label, run, isPossible = true) => {
      const made = button(sign, run, { kind: ".quiet.small", tabIndex: -1, title: label, "aria-label": label });
      setEnabled(made, isPossible);
      return made;
    };
    const tools = [
      tool("↑", "Move earlier", () => move(piece, (from) => from - 1), index > 0),
      tool("↓", "Move later", () => move(piece, (from) => from + 1), index < pieces().length - 1),
      tool("✕", "Remove", () => remove(piece)),
    ];
    const choice = element("button.choice", { type: "button", tabIndex: -1, onclick: () => choose(index) }, stillOf(piece), text);
    const row = element(`li${problem ? ".offline" : ""}`, { draggable: true }, choice, element("span.order", {}, tools));
    row.addEventListener("dragstart", () => (dragged = piece));
    row.addEventListener("dragend", () => (dragged = null));
    row.addEventListener("dragover", (event) => {
      if (!dragged) return;
      event.preventDefault();
      row.dataset.drop = indexOf(dragged) < index ? "after" : "before";
    });
    row.addEventListener("dragleave", () => delete row.dataset.drop);
    row.addEventListener("drop", () => {
      delete row.dataset.drop;
      move(dragged, () => index);
    });
    return row;
  }

  const clear = button("Remove all", () => undoable({ action: "clear" }, "The reel is empty now."), { kind: ".quiet.small" });
  const side = element("div.side", {}, element("div.panel.lists", {}, element("div.tabs", {}, element("h2", {}, "Pieces"), clear), list), exportedFiles(session));
  const desk = element("div.desk", {}, element("section.stage", { "aria-label": "The cut" }, screen, sequence.track), side);
  const advice = element("p", {}, "Search for a moment, and press “Add to reel” on any hit. They can come from any videos.");
  const empty = emptyState("Nothing collected yet", advice, element("a.button.primary", { href: "#/search" }, "Go to the search"));

  session.watch((cut, before) => {
    if (before && JSON.stringify([cut.pieces, cut.videos]) === JSON.stringify([before.pieces, before.videos])) return;
    const [earlier, hadFocus] = [before?.pieces[current], list.contains(document.activeElement)];
    const wanted = !before ? cut.pieces.findIndex((piece) => !problemOf(piece)) : earlier && indexOf(earlier) >= 0 ? indexOf(earlier) : current;
    const problems = [...new Set(cut.pieces.map(problemOf).filter(Boolean))];
    playable = [...cut.pieces.keys()].filter((index) => !problemOf(cut.pieces[index]));
    const offline = cut.pieces.length - playable.length;
    setBadge("reel", cut.pieces.length);
    facts.textContent = cut.pieces.length ? `${counted(cut.pieces.length, "piece")} from ${counted(Object.keys(cut.videos).length, "video")} · ${durationText(totalOf(cut.pieces))}` : "";
    fill(warning, element("strong", {}, `${counted(offline, "piece")} cannot be played or exported for now. `), problems.map(asSentence).join(" "));
    [warning.hidden, desk.hidden, empty.hidden] = [!offline, !cut.pieces.length, cut.pieces.length > 0];
    fill(list, cut.pieces.map(rowOf));
    const online = playable.map((index) => cut.pieces[index]);
    player.load(online.map(({ video, start, end }) => spanOf(video, start, end, cut.videos[video].name)));
    sequence.show(online);
    choose(wanted);
    markCurrent(list, list.children[current], hadFocus);
  });
  screen.addEventListener("playerchange", () => {
    if (player.index === playing) return;
    playing = player.index;
    markCurrent(list, list.children[(current = playable[playing] ?? current)]);
  });
  playOnSpace(list, () => player.toggle());

  bindPlayerKeys(player, signal);
  const withCurrent = (run) => (event) => (pieces().length ? run(pieces()[current], event) : false);
  bindKeys(
    [
      { keys: ["ArrowUp", "ArrowDown"], does: "The piece before, or after. With Shift, move it there", run: withCurrent((piece, { key, shiftKey }) => {
        const direction = key === "ArrowUp" ? -1 : 1;
        return shiftKey ? move(piece, (from) => from + direction) : choose(current + direction);
      }) },
      { keys: ["d", "Delete", "Backspace"], does: "Remove it", run: withCurrent((piece, { repeat }) => repeat || remove(piece)) },
    ],
    signal,
  );

  const canExport = (cut) => cut.pieces.length > 0 && !cut.pieces.some(problemOf);
  const tools = element("div.row.tools", {}, undoButtons(session, signal), exportControls(session, signal, canExport));
  root.classList.add("editing");
  fill(root, element("header", {}, element("div.title", {}, element("h1", {}, "Reel"), facts), tools), warning, desk, empty, announcer);
}
