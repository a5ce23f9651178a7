// Lists with one current row. Only that row is a stop for Tab, however long the list is.

const currentRows = new WeakMap(); // by list

export function markCurrent(list, row, takesFocus = list.contains(document.activeElement)) {
  const earlier = currentRows.get(list);
  if (!row || (row === earlier && (!takesFocus || row.contains(document.activeElement)))) return;
  for (const [item, isCurrent] of [[earlier, false], [row, true]]) {
    if (!item) continue;
    item.ariaCurrent = isCurrent ? "true" : null;
    for (const control of item.querySelectorAll("button, input")) control.tabIndex = isCurrent ? 0 : -1;
  }
  currentRows.set(list, row);
  if (takesFocus && !row.contains(document.activeElement)) row.querySelector(".choice").focus({ preventScroll: true });
  reveal(list);
}

// Scrolls the list alone. On a phone the page would otherwise jump from the player to the list.
export function reveal(list) {
  const row = currentRows.get(list);
  if (!row?.isConnected || !list.clientHeight) return;
  const [outer, inner] = [list, row].map((node) => node.getBoundingClientRect());
  if (inner.top < outer.top || inner.bottom > outer.bottom) list.scrollTop += inner.top - outer.top - (outer.height - inner.height) / 2;
}

// The space bar plays, where it would otherwise press the row's button.
export function playOnSpace(list, toggle) {
  list.addEventListener("keydown", (event) => {
    if (event.key !== " " || !event.target.matches(".choice")) return;
    event.preventDefault();
    toggle();
  });
}
