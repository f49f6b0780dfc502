// What the user has chosen. All of it is in the URL, so that a link, a reload and the Back button restore it.
import { data, duration, functions, threads } from "./data.js";

const DEFAULTS = {
  view: "",
  event: data.firstEvent ?? 0,
  weight: /** @type {string} */ (data.weight),
  theme: "",
  search: "",
  /** The selected time, in nanoseconds from the start. Each pair of numbers is empty for "all". */
  range: /** @type {number[]} */ ([]),
  /** The time that the timeline shows. */
  window: /** @type {number[]} */ ([]),
  threads: /** @type {number[]} */ ([]),
  /** The span of the timeline whose stack and waker are shown. */
  wait: -1,
  addresses: /** @type {number[]} */ ([]),
  space: "virtual",
  invert: false,
  inlined: true,
  merge: false,
  /** The function at the root of the flame graph, and those from the root to the frame that is zoomed to. */
  focus: -1,
  zoom: /** @type {number[]} */ ([]),
  function: -1,
  sort: "",
  widths: "both",
  axis: "time",
  /** The part of its axis that the call timeline shows. */
  span: /** @type {number[]} */ ([]),
};

/** @typedef {typeof DEFAULTS} State */

/** @type {State} */
export const state = readUrl();
/** @type {(() => void)[]} */
const listeners = [];
let pendingUrl = 0;

/** A link can be edited or be another page's, so what does not fit is dropped. */
function readUrl() {
  /** @type {Record<string, unknown>} */
  const read = { ...DEFAULTS };
  for (const [key, text] of new URLSearchParams(location.hash.slice(1))) {
    const standard = Object.hasOwn(DEFAULTS, key) ? read[key] : null;
    if (Array.isArray(standard)) read[key] = text.split("_").filter(Boolean).map(Number).filter(Number.isFinite);
    else if (typeof standard === "number") read[key] = Number(text);
    else if (typeof standard === "boolean") read[key] = text === "true";
    else if (typeof standard === "string") read[key] = text;
  }
  const found = /** @type {State} */ (read);
  for (const key of /** @type {const} */ (["range", "window", "addresses", "span"])) {
    if (found[key].length !== 2 || !(found[key][0] < found[key][1])) found[key] = [];
  }
  if (duration === 0) found.range = found.window = [];
  if (!data.events[found.event]) found.event = DEFAULTS.event;
  if (!(Number.isInteger(found.wait) && found.wait < (data.time?.states.thread.count ?? 0))) found.wait = -1;
  if (!functions[found.focus]) found.focus = -1;
  if (!functions[found.function]) found.function = -1;
  found.threads = found.threads.filter((thread) => threads[thread]);
  return found;
}

function url() {
  const changed = Object.entries(state).filter(([key, value]) => String(value) !== String(DEFAULTS[/** @type {keyof State} */ (key)]));
  return `#${new URLSearchParams(changed.map(([key, value]) => [key, Array.isArray(value) ? value.join("_") : String(value)]))}`;
}

function saveUrl() {
  if (pendingUrl) history.replaceState(null, "", url());
  clearTimeout(pendingUrl);
  pendingUrl = 0;
}

/** A change that the Back button undoes. @param {Partial<State>} changes */
export function go(changes) {
  saveUrl();
  const before = url();
  Object.assign(state, changes);
  if (url() !== before) history.pushState(null, "", url());
  notify();
}

/** One of many small changes, as while dragging. Browsers limit how often the URL may change. @param {Partial<State>} changes */
export function adjust(changes) {
  Object.assign(state, changes);
  pendingUrl ||= window.setTimeout(saveUrl, 100);
  notify();
}

/** @param {() => void} listener */
export function onChange(listener) {
  listeners.push(listener);
}

export function notify() {
  for (const listener of listeners) listener();
}

addEventListener("popstate", () => {
  Object.assign(state, readUrl());
  notify();
});
