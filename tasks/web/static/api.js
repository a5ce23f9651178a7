// Asking the server. Addresses are relative, so that each carries the key that the page's own has.
import { asSentence } from "./dom.js";

const STOPPED = "VideoGraph has stopped. Run “videograph serve” again, and open the address that it prints.";

export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status; // 0 if there was no answer
  }
}

// Empty values are left out.
export function queryString(values) {
  const text = String(new URLSearchParams(Object.entries(values).filter(([, value]) => (value ?? "") !== "")));
  return text && `?${text}`;
}

export function address(path, query = {}) {
  return `api/${path}${queryString(query)}`;
}

// Gives the answer's JSON, or throws an ApiError whose message can be shown as it is.
// With a `body` it is a POST, unless `method` says otherwise.
export async function api(path, options = {}) {
  const answer = await (await request(path, options)).json();
  options.signal?.throwIfAborted();
  return answer;
}

export async function request(path, { query, body, method = body ? "POST" : "GET", signal } = {}) {
  const content = body && { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await fetch(address(path, query), { method, signal, ...content }).catch(() => null);
  signal?.throwIfAborted();
  const hasStopped = !response || response.status === 403; // a later run has another key
  Object.assign(document.getElementById("unreachable"), { hidden: !hasStopped, textContent: hasStopped ? STOPPED : "" });
  if (hasStopped) throw new ApiError("The server does not answer.", 0);
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new ApiError(asSentence(error ?? "something went wrong in VideoGraph; its terminal has the details"), response.status);
}

export function isAbort(error) {
  return error?.name === "AbortError";
}
