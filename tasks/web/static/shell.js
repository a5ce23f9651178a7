// What any view may ask of the page around it.
import { isAbort, queryString } from "./api.js";
import { element, fill } from "./dom.js";

const TOAST_MS = 5000;
const ERROR_TOAST_MS = 12000;

export function hashOf(parts, query = {}) {
  return `#/${parts.map(encodeURIComponent).join("/")}${queryString(query)}`;
}

export function setTitle(text) {
  document.title = text ? `${text} · VideoGraph` : "VideoGraph";
}

// The number beside a section's name. 0 hides it.
export function setBadge(view, count) {
  Object.assign(document.querySelector(`nav [data-view="${view}"] .badge`), { hidden: !count, textContent: count });
}

// A passing message, which replaces the last. An action is { label, run }, such as an undo.
export function toast(text, { isError = false, action } = {}) {
  const act = () => {
    shown.remove();
    return action.run();
  };
  const button = action && element("button.button.small", { type: "button", onclick: act }, action.label);
  const shown = element(`p.notice${isError ? ".bad" : ""}`, {}, element("span", {}, text), button);
  fill(document.getElementById("toasts"), shown);
  setTimeout(() => shown.remove(), isError ? ERROR_TOAST_MS : TOAST_MS);
}

export function showError(error) {
  if (!isAbort(error)) toast(error.message, { isError: true });
}

// What stands in place of a view's content: nothing found, nothing yet, or an error.
export function emptyState(heading, ...children) {
  return element("div.empty", {}, element("h2", {}, heading), children);
}
