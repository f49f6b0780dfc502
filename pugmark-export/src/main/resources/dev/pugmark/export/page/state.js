// What the user has chosen. All of it is in the URL, so that a link, a reload and the Back button restore it.
import { data, duration, functions } from "./data.js";
import { groups } from "./groups.js";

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
  /** The selected threads, processes and programs, and the groups that are not folded as they were at first. */
  threads: /** @type {number[]} */ ([]),
  toggled: /** @type {number[]} */ ([]),
  /** The span of the timeline whose stack and waker are shown. */
  wait: -1,
  /** The selected addresses of each space, and the space that the heat map shows. */
  virtual: /** @type {number[]} */ ([]),
  physical: /** @type {number[]} */ ([]),
  space: "virtual",
  invert: false,
  inlined: true,
  merge: false,
  /** The function at the root of the flame graph, and those from the root to the frame that is zoomed to. */
  focus: -1,
  zoom: /** @type {number[]} */ ([]),
  /** The path of the frame that is chosen, if that is not the one zoomed to. */
  frame: /** @type {number[]} */ ([]),
  function: -1,
  /** In Code: the function, its file and the line; and the listing and the row in it. */
  line: /** @type {number[]} */ ([]),
  instruction: /** @type {number[]} */ ([]),
  sort: "",
  widths: "both",
  /** The call that is chosen, and the one that the views are limited to. */
  call: -1,
  within: -1,
  axis: data.calls?.axis ?? "time",
  /** The part of its axis that the call timeline shows. */
  span: /** @type {number[]} */ ([]),
};

/** @typedef {typeof DEFAULTS} State */

/** What a filter means only for one event. @type {Partial<State>} */
export const NO_EVENT_FILTERS = { virtual: [], physical: [], within: -1 };

/** @type {State} */
export const state = readUrl();
/** @type {(() => void)[]} */
const listeners = [];
let pendingUrl = 0;
/** What the last step is about, for as long as further small changes join it. */
let openStep = "";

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
  for (const key of /** @type {const} */ (["range", "window", "span"])) {
    if (found[key].length !== 2 || !(found[key][0] < found[key][1])) found[key] = [];
  }
  for (const key of /** @type {const} */ (["virtual", "physical", "instruction"])) if (found[key].length !== 2) found[key] = [];
  for (const key of /** @type {const} */ (["call", "within"])) {
    if (!(Number.isInteger(found[key]) && found[key] < (data.calls?.lane.count ?? 0))) found[key] = -1;
  }
  if (found.line.length !== 3 || !data.code?.files[found.line[1]]) found.line = found.line[1] === -1 ? found.line : [];
  if (!found.zoom.every((fn) => functions[fn])) found.zoom = [];
  if (duration === 0) found.range = found.window = [];
  if (!data.events[found.event]) found.event = DEFAULTS.event;
  if (!(Number.isInteger(found.wait) && found.wait < (data.time?.states.thread.count ?? 0))) found.wait = -1;
  if (!functions[found.focus]) found.focus = -1;
  if (!functions[found.function]) found.function = -1;
  found.threads = found.threads.filter((id) => groups[id]);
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

/** A step, which the Back button undoes. Returns whether anything changed. @param {Partial<State>} changes */
function push(changes) {
  saveUrl();
  const before = url();
  Object.assign(state, changes);
  const hasChanged = url() !== before;
  if (hasChanged) history.pushState(null, "", url());
  return hasChanged;
}

/** @param {Partial<State>} changes */
export function go(changes) {
  openStep = "";
  push(changes);
  notify();
}

/**
 * One of many small changes that make one step together: a drag, a typed word, a run of arrow keys. Browsers limit
 * how often the URL may change.
 *
 * @param {Partial<State>} changes
 */
export function adjust(changes) {
  const subject = String(Object.keys(changes));
  if (subject === openStep) {
    Object.assign(state, changes);
    pendingUrl ||= window.setTimeout(saveUrl, 100);
  } else {
    openStep = push(changes) ? subject : "";
  }
  notify();
}

/** @param {() => void} listener */
export function onChange(listener) {
  listeners.push(listener);
}

export function notify() {
  for (const listener of listeners) listener();
}

for (const event of ["pointerdown", "focusin"]) addEventListener(event, () => (openStep = ""), { capture: true });
addEventListener("popstate", () => {
  clearTimeout(pendingUrl);
  [pendingUrl, openStep] = [0, ""];
  Object.assign(state, readUrl());
  notify();
});
