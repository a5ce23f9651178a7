const PAGE = 120;
const [list, filter, count, more] = ["videos", "filter", "count", "more"].map((id) => document.getElementById(id));
const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
for (const video of videos) video.words = fold(`${video.name} ${video.about} ${video.problem}`);
let matching = [];

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function showMore() {
  for (const video of matching.slice(list.children.length, list.children.length + PAGE)) {
    const card = add(add(list, "li"), video.link ? "a" : "div", { className: "card" });
    if (video.link) {
      card.href = video.link;
      add(card, "img", { loading: "lazy", alt: "", src: video.picture });
    }
    const caption = add(card, "span", { className: "caption" });
    add(caption, "strong", { textContent: video.name });
    add(caption, "span", { className: "soft", textContent: video.length });
    add(caption, "span", { className: "soft", textContent: video.about });
    add(caption, "p", { className: "bad", textContent: video.problem, hidden: !video.problem });
  }
  more.hidden = list.children.length === matching.length;
}

function refresh() {
  const terms = fold(filter.value).split(/\s+/);
  matching = videos.filter((video) => terms.every((term) => video.words.includes(term)));
  const failed = matching.filter((video) => !video.link).length;
  count.textContent = `${matching.length} of ${videos.length} videos` + (failed ? `, ${failed} failed` : "");
  list.replaceChildren();
  showMore();
}

filter.addEventListener("input", refresh);
more.addEventListener("click", showMore);
refresh();
