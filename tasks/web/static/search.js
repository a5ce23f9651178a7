import { api } from "./api.js";
import { element, fill } from "./dom.js";
import { hashOf } from "./shell.js";

export async function showSearch(root, { signal }) {
  const { videos } = await api("videos", { signal });
  fill(root, videos.map(({ id, name }) => element("p", {}, name, " ", element("a", { href: hashOf(["summary", id]) }, "Summary"))));
}
