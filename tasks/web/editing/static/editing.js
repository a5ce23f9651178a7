// What the shell takes from here: two views, and the search's "Add to reel".
import { api } from "../shell/api.js";
import { setBadge, toast } from "../shell/shell.js";
import { showReel } from "./reel.js";
import { showSummary } from "./summary.js";

export const views = { summary: showSummary, reel: showReel };

export async function addToReel({ video, start, end, label = "" }) {
  const reel = await api("reel/add", { body: { video, start, end, label } });
  setBadge("reel", reel.pieces.length);
  if (!reel.was_added) return toast("That is in the reel already.");
  const undo = async () => {
    const { pieces } = await api("reel/edit", { body: { action: "undo", revision: reel.revision } });
    setBadge("reel", pieces.length);
  };
  toast("Added to the reel.", { action: { label: "Undo", run: undo } });
}

api("reel").then(
  ({ pieces }) => setBadge("reel", pieces.length),
  () => {}, // the reel's own view says what is wrong
);
