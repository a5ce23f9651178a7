// Moves each object's label to the free place nearest its box's corner, the most dominant first.
function placeLabels(still) {
  const frame = still.getBoundingClientRect();
  const labels = [...still.querySelectorAll(".box b")].reverse();
  const measured = labels.map((label) => [label.parentNode.getBoundingClientRect(), label.offsetWidth + 1, label.offsetHeight + 1]);
  const placed = [];
  measured.forEach(([box, width, height], at) => {
    const left = Math.max(frame.left, Math.min(box.left, frame.right - width));
    const corner = Math.min(box.top, frame.bottom - height);
    const isFree = (top) =>
      top >= frame.top - 1 &&
      top + height <= frame.bottom + 1 &&
      placed.every((other) => left >= other.right || other.left >= left + width || top >= other.bottom || other.top >= top + height);
    const below = placed.map((other) => other.bottom).filter((top) => top > corner).sort((a, b) => a - b);
    const above = placed.map((other) => other.top - height - 0.1).sort((a, b) => b - a);
    const top = [corner, ...below, ...above].find(isFree);
    labels[at].style.visibility = top === undefined ? "hidden" : "";
    if (top === undefined) return;
    labels[at].style.translate = `${left - box.left}px ${top - box.top}px`;
    placed.push({ left, top, right: left + width, bottom: top + height });
  });
}

const resizes = new ResizeObserver((entries) => entries.forEach(({ target }) => placeLabels(target)));
for (const still of document.querySelectorAll(".still")) resizes.observe(still);
