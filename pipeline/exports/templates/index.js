const BATCH = 120; // cards drawn at a time
const MOST_SUGGESTIONS = 8;
// A word is a run of letters or of digits. In scripts that have no spaces, it is one character.
const UNSPACED = ["Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar"].map((name) => `\\p{sc=${name}}`).join("");
const WORD = new RegExp(`\\p{N}+|(?:(?![${UNSPACED}])\\p{L})+|[${UNSPACED}\\p{So}]`, "gu");

const [filter, count, more, nothing, suggestions] = ["filter", "count", "more", "nothing", "suggestions"].map((id) =>
  document.getElementById(id),
);
const sections = [...document.querySelectorAll("section")];
let matching = [];
let drawn = 0;

const wordsOf = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().match(WORD) ?? [];
const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));

// Its words, each between spaces. "BeachDay" is there as one word, and as two.
function textOf(video) {
  return (video.text ??= (() => {
    const dividedName = video.name.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2");
    return ` ${wordsOf(`${video.name} ${dividedName} ${video.about} ${video.problem}`).join(" ")} `;
  })());
}

// Each term must be there as whole words, so "car" finds "cars" but not "card".
function videosWith(terms) {
  const phrases = terms.map((term) => wordsOf(term).join(" "));
  const has = (video, term, phrase) =>
    phrase ? [` ${phrase} `, ` ${phrase}s `].some((form) => textOf(video).includes(form)) : video.name.includes(term);
  return videos.filter((video) => terms.every((term, at) => has(video, term, phrases[at])));
}

// Offers the words that would complete the last term, the commonest first.
function suggest(terms) {
  const earlier = terms.slice(0, -1);
  const typed = wordsOf(terms.at(-1) ?? "");
  const start = typed.pop();
  const uses = new Map();
  for (const video of start ? videosWith([...earlier, ...typed]) : [])
    for (const word of textOf(video).split(" ")) if (word.startsWith(start)) uses.set(word, (uses.get(word) ?? 0) + 1);
  const words = [...uses.keys()].sort((a, b) => uses.get(b) - uses.get(a)).slice(0, MOST_SUGGESTIONS);
  nothing.firstChild.textContent = terms.length
    ? `No video has “${terms.join(" ")}”.${words.length ? " Did you mean:" : ""}`
    : "There are no videos.";
  suggestions.replaceChildren();
  for (const word of words)
    add(suggestions, "button", { type: "button", className: "button", textContent: word }).onclick = () => {
      filter.value = [...earlier, ...typed, word].join(" ");
      filter.dispatchEvent(new Event("input"));
      filter.focus();
    };
}

function drawUpTo(wanted) {
  for (const video of matching.slice(drawn, wanted)) {
    const section = Object.assign(document.getElementById(video.group), { hidden: false });
    const card = (video.card = add(add(section.lastChild, "li"), video.link ? "a" : "div", { className: "card" }));
    if (video.link) {
      card.href = video.link;
      card.onclick = () => remember(video.folder);
      add(card, "img", { loading: "lazy", alt: "", src: video.picture });
    }
    const caption = add(card, "span", { className: "caption" });
    add(caption, "strong", { textContent: video.name });
    add(caption, "span", { className: "soft", textContent: video.length ?? "" });
    add(caption, "span", { className: "soft", textContent: video.about });
    add(caption, "p", { className: "bad", textContent: video.problem, hidden: !video.problem });
    drawn++;
  }
  more.hidden = drawn === matching.length;
}

function refresh() {
  const terms = filter.value.split(/\s+/).filter(Boolean);
  matching = videosWith(terms);
  const [done, failed] = ["done", "failed"].map((group) => matching.filter((video) => video.group === group).length);
  count.textContent =
    `${matching.length} of ${videos.length} videos` + (hasQuery ? `, ${done} with a match` : "") + (failed ? `, ${failed} failed` : "");
  nothing.hidden = matching.length > 0;
  if (!matching.length) suggest(terms);
  for (const section of sections) Object.assign(section, { hidden: true }).lastChild.replaceChildren();
  drawn = 0;
  drawUpTo(BATCH);
}

// Back and Reload build the page afresh. With the same cards drawn, the browser restores the scroll.
function remember(opened) {
  history.replaceState({ filter: filter.value, drawn, opened }, "");
}

function restore() {
  const state = history.state ?? { filter: "", drawn: 0, opened: location.hash.slice(1) }; // a report links to its card
  filter.value = state.filter;
  refresh();
  const at = state.opened ? matching.findIndex((video) => video.folder === state.opened) : -1;
  drawUpTo(Math.max(state.drawn, BATCH * Math.ceil((at + 1) / BATCH)));
  matching[at]?.card.focus({ preventScroll: true });
  if (!history.state) matching[at]?.card.scrollIntoView({ block: "center" });
}

filter.addEventListener("input", () => {
  refresh();
  remember();
});
more.addEventListener("click", () => {
  const next = matching[drawn];
  drawUpTo(drawn + BATCH);
  next.card.focus({ preventScroll: true });
  remember();
});
restore();
