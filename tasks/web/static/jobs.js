// Following the server's jobs, and the strip that shows each with its progress and a way to cancel.
import { api } from "./api.js";
import { asSentence, element, fill } from "./dom.js";

const BUSY_POLL_MS = 400;
const IDLE_POLL_MS = 4000; // another tab may start one
const strip = document.getElementById("jobs");
const rows = new Map(); // by the job's id
const events = new EventTarget();
let timer = 0;
let latestPoll = 0;

// Calls back with the list of jobs, oldest first, each time that it is fetched.
export function onJobs(callback, signal) {
  events.addEventListener("jobs", ({ detail }) => callback(detail), { signal });
}

// Takes a job as a route gave it, and gives it again once it is done, failed or cancelled.
export function followJob(job, { onProgress, signal } = {}) {
  return new Promise((resolve) => {
    const following = new AbortController();
    onJobs((jobs) => {
      const now = jobs.find(({ id }) => id === job.id);
      if (!now) return;
      if (now.state === "running") return onProgress?.(now);
      following.abort();
      resolve(now);
    }, AbortSignal.any([following.signal, ...(signal ? [signal] : [])]));
    pollJobs();
  });
}

export async function cancelJob(job) {
  await api(`jobs/${job.id}/cancel`, { method: "POST" });
  await pollJobs();
}

export async function pollJobs() {
  clearTimeout(timer);
  const poll = ++latestPoll;
  const { jobs } = await api("jobs").catch(() => ({}));
  if (poll !== latestPoll) return;
  timer = setTimeout(pollJobs, jobs?.some(({ state }) => state === "running") ? BUSY_POLL_MS : IDLE_POLL_MS);
  if (!jobs) return;
  jobs.forEach(showJob);
  events.dispatchEvent(new CustomEvent("jobs", { detail: jobs }));
}

// A failure stays until it is dismissed, if it happened while this tab was open or is the latest.
function showJob(job, index, jobs) {
  const isSuperseded = jobs.slice(index + 1).some(({ key }) => key === job.key);
  const isWorthShowing = job.state === "running" || (job.state === "failed" && !isSuperseded);
  if (!isWorthShowing || sessionStorage.getItem(`dismissed ${job.id}`)) {
    rows.get(job.id)?.remove();
    return rows.delete(job.id);
  }
  if (rows.get(job.id)?.dataset.state !== job.state) {
    rows.get(job.id)?.remove();
    rows.set(job.id, strip.appendChild(job.state === "running" ? runningRow(job) : failedRow(job)));
  }
  if (job.state !== "running") return;
  const row = rows.get(job.id);
  if (job.share) row.querySelector("progress").value = job.share;
  fill(row.querySelector(".soft"), [job.activity, job.share ? job.estimate : ""].filter(Boolean).join(" · "));
}

function runningRow(job) {
  const cancel = ({ target }) => {
    Object.assign(target, { disabled: true, textContent: "Stopping…" });
    return cancelJob(job);
  };
  return element(
    "div.job",
    { "data-state": job.state },
    element("strong", {}, job.title),
    element("span.soft"),
    element("progress", { max: 1, "aria-label": job.title }),
    element("button.button.small.quiet", { type: "button", onclick: cancel, "aria-label": `Cancel: ${job.title}` }, "Cancel"),
  );
}

function failedRow(job) {
  const dismiss = () => {
    sessionStorage.setItem(`dismissed ${job.id}`, "yes");
    showJob(job, 0, []);
  };
  return element(
    "div.job",
    { "data-state": job.state, role: "alert" },
    element("strong.bad", {}, `${job.title} failed`),
    element("span", {}, asSentence(job.error)),
    element("button.button.small.quiet", { type: "button", onclick: dismiss }, "Dismiss"),
  );
}
