// A stored cut as one tab sees it. Edits are sent one at a time, each with the revision that it was
// made to, so the server refuses any that would overwrite another tab's or a command's.
import { api, isAbort } from "../shell/api.js";
import { showError, toast } from "../shell/shell.js";

const POLL_MS = 3000; // between looks for changes from elsewhere, while the tab is in view
const CONFLICT = 409;

export class Session {
  cut;
  waiting = 0; // edits that are not saved yet
  #path;
  #signal;
  #listeners = [];
  #queue = Promise.resolve();
  #era = 0; // rises when the cut is not what the waiting edits were meant for

  constructor(path, cut, signal) {
    [this.#path, this.cut, this.#signal] = [path, cut, signal];
    const look = () => document.hidden || this.waiting || this.refresh().catch(() => {});
    const timer = setInterval(look, POLL_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
    addEventListener("focus", look, { signal });
    addEventListener("beforeunload", (event) => this.waiting && event.preventDefault(), { signal });
  }

  get path() {
    return this.#path;
  }

  // Calls back now, and after each change, with the cut and the one before it.
  watch(listener) {
    this.#listeners.push(listener);
    listener(this.cut, null);
  }

  // Takes an edit, or a function that gives it once those before it are saved. Gives whether it was.
  async edit(edit) {
    return Boolean(await this.#send("edit", edit, (cut) => cut));
  }

  // For an edit that replaces the pieces. Those that are made while it runs are dropped.
  async editAlone(edit) {
    const saved = this.edit(edit);
    this.#inTurn(() => this.#era++);
    return saved;
  }

  undo() {
    return this.edit(() => this.cut.undo && { action: "undo" });
  }

  redo() {
    return this.edit(() => this.cut.redo && { action: "redo" });
  }

  // Gives the job, or null if it was refused.
  async export(format) {
    return (await this.#send("export", { format }, ({ cut }) => cut))?.job ?? null;
  }

  refresh() {
    return this.#inTurn(async () => {
      if (await this.#fetch()) toast("This was changed in another tab or by a command, and is up to date now.");
    });
  }

  #send(route, edit, cutOf) {
    const era = this.#era;
    this.waiting++;
    this.#show(this.cut);
    return this.#inTurn(async () => {
      let cut = this.cut;
      try {
        const body = era === this.#era && (typeof edit === "function" ? edit() : edit);
        if (!body) return null;
        // It has no signal: an edit is saved even if the user leaves at once.
        const answer = await api(`${this.#path}/${route}`, { body: { ...body, revision: cut.revision } });
        cut = cutOf(answer);
        return answer;
      } catch (error) {
        this.#era++;
        const hasChanged = error.status === CONFLICT && (await this.#fetch().catch(() => false));
        cut = this.cut;
        if (hasChanged) toast("This was changed in another tab or by a command, so your last step was not taken. Here it is as it is now.", { isError: true });
        else if (!isAbort(error)) showError(error);
        return null;
      } finally {
        this.waiting--;
        this.#show(cut);
      }
    });
  }

  // Gives whether someone else has changed the cut.
  async #fetch() {
    const cut = await api(this.#path, { signal: this.#signal });
    const hasChanged = cut.revision !== this.cut.revision;
    if (hasChanged) this.#era++;
    if (JSON.stringify(cut) !== JSON.stringify(this.cut)) this.#show(cut);
    return hasChanged;
  }

  #inTurn(work) {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }

  #show(cut) {
    const before = this.cut;
    this.cut = cut;
    if (!this.#signal.aborted) for (const listener of this.#listeners) listener(cut, before);
  }
}
