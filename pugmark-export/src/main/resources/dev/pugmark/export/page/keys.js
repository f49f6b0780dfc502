// The keys that work everywhere, and the list of all keys.
import { isDark } from "./colours.js";
import { flip } from "./controls.js";
import { data } from "./data.js";
import { byId, definitions, make } from "./dom.js";
import { zoomTimeline } from "./header.js";
import { go, NO_EVENT_FILTERS, state } from "./state.js";
import { goToWaker, hasStates } from "./states.js";

/** @type {Record<string, [string, string][]>} */
const HELP = {
  Everywhere: [
    ["1 to 5", "Choose a view"], ["/", "Search functions and binaries, with text or a regular expression"],
    ["Enter, Shift+Enter", "In the search: the next and the previous match"], ["Escape", "Zoom out, then clear the search, then the filters"],
    ["I, L, M", "Invert; inlined frames; merge threads"], ["E", "The next event, waiting time or wall time"], ["T", "Light or dark"], ["The browser's Back", "Undo"],
  ],
  Timeline: [
    ["Drag", "Select a time; drag an edge to change it"], ["Click, Ctrl+click a name", "Select a program, a process or a thread, or several"], ["Up, Down, Space", "The same, by keys"],
    ["Click an arrow; O", "Open or fold a program or a process"],
    ["Left, Right", "Move the selected time; with Shift, its end"], ["Z", "Zoom to the selected time, and back"],
    ["Click a wait; N, P", "Show its stack and its waker; the thread's next and previous wait"], ["G", "Go to the waker"],
  ],
  "Flame graph and calls": [["Arrows", "Move"], ["Enter", "Zoom to the frame or call"], ["F", "Focus on all calls of the function"], ["W, S, A, D", "Zoom and pan the calls"]],
  Tables: [["Arrows, Home, End", "Move"], ["Enter, double click", "Open the function, or follow the jump"]],
};

/** @param {import("./main.js").View[]} views @param {() => import("./main.js").View} current */
export function listenForKeys(views, current) {
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  const help = /** @type {HTMLDialogElement} */ (byId("keys"));
  help.append(...Object.entries(HELP).flatMap(([title, keys]) => [make("h2", {}, title), definitions(keys)]));
  help.addEventListener("click", () => help.close());
  const switchTheme = () => go({ theme: isDark() ? "light" : "dark" });
  byId("help").addEventListener("click", () => help.showModal());
  byId("theme").addEventListener("click", switchTheme);

  /** @type {Record<string, () => void>} */
  const actions = {
    "/": () => (search.focus(), search.select()),
    "?": () => help.showModal(),
    t: switchTheme,
    i: () => flip("invert"),
    l: () => flip("inlined"),
    m: () => flip("merge"),
    z: zoomTimeline,
    g: () => hasStates && goToWaker(),
    e: () => data.kind === "viewer" && go({ event: (state.event + 1) % data.events.length || 0, ...NO_EVENT_FILTERS }),
    Escape: () => current().escape?.() || go(state.search ? { search: "" } : { range: [], window: [], threads: [], zoom: [], span: [], wait: -1, ...NO_EVENT_FILTERS }),
  };
  views.forEach((view, i) => (actions[i + 1] = () => (go({ view: view.id }), view.focus())));
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || help.open || views.length === 0) return;
    if (event.target !== search && !(event.target instanceof HTMLSelectElement) && Object.hasOwn(actions, event.key)) {
      event.preventDefault();
      actions[event.key]();
    }
  });
}
