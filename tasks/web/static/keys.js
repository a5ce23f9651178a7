// Keyboard shortcuts, and the list of them that "?" opens.
import { element, fill } from "./dom.js";

const bindings = new Set();
const dialog = document.getElementById("keys");
const KEY_NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };
const TYPED_IN = "textarea, select, input:not([type=checkbox], [type=radio], [type=range])";

// Each binding is { keys, does, run }: values of event.key ("Mod+z" has Ctrl or ⌘), a few words for
// the list, and a function of the event. It may return false to leave the key to the browser.
// They last until the signal aborts, and rest while the user types.
export function bindKeys(list, signal) {
  for (const binding of list) bindings.add(binding);
  signal?.addEventListener("abort", () => list.forEach((binding) => bindings.delete(binding)));
}

function showKeys() {
  const nameOf = (key) => KEY_NAMES[key] ?? key.replace("Mod+", "Ctrl/⌘ ").replace(/\b[A-Z]$/, "Shift $&");
  const rows = [...bindings].map(({ keys, does }) => [
    element("dt", {}, keys.map((key) => element("kbd", {}, nameOf(key)))),
    element("dd", {}, does),
  ]);
  const close = element("button.button.small", { type: "button", onclick: () => dialog.close() }, "Close");
  fill(dialog, element("div.bar", {}, element("h2", { id: "keys-title" }, "Keys"), close), element("dl", {}, rows));
  dialog.showModal();
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (event.defaultPrevented || event.altKey || target.matches(TYPED_IN) || document.querySelector("dialog[open]")) return;
  const pressesTarget = { Enter: "a, button, summary", " ": "button, summary, input" }[event.key];
  if (pressesTarget && target.matches(pressesTarget)) return;
  const key = (event.ctrlKey || event.metaKey ? "Mod+" : "") + event.key;
  const binding = [...bindings].findLast(({ keys }) => keys.includes(key));
  if (binding && binding.run(event) !== false) event.preventDefault();
});
document.getElementById("show-keys").addEventListener("click", showKeys);
bindKeys([{ keys: ["?"], does: "Show these keys", run: showKeys }]);
