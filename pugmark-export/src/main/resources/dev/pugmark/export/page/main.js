// Puts the page together, and draws it whenever the state changes.
import { renderBanner } from "./banner.js";
import { callsView } from "./calls.js";
import { codeView } from "./code.js";
import { systemIsDark, theme } from "./colours.js";
import { data, duration } from "./data.js";
import { button, byId, hideTooltip, make } from "./dom.js";
import { flameView } from "./flame.js";
import { functionsView } from "./functions.js";
import { buildHeader, renderHeader } from "./header.js";
import { listenForKeys } from "./keys.js";
import { memoryView } from "./memory.js";
import { buildSearch, renderSearch } from "./search.js";
import { go, notify, onChange, state } from "./state.js";
import { renderStates } from "./states.js";
import { renderTimeline } from "./timeline.js";

/**
 * @typedef {object} View
 * @property {string} id
 * @property {string} label
 * @property {boolean} isAvailable
 * @property {HTMLElement} element
 * @property {() => void} render
 * @property {() => void} focus
 * @property {() => import("./search.js").Matches} [matches] what the search steps through
 * @property {() => boolean} [escape] takes one step back; false if there is none to take
 */

const views = [flameView, functionsView, codeView, memoryView, callsView].filter((view) => view.isAvailable);
const current = () => views.find((view) => view.id === state.view) ?? views[0];
const tabs = views.map((view, i) => button(view.label, `Key ${i + 1}`, () => go({ view: view.id })));

function render() {
  theme();
  hideTooltip();
  renderHeader();
  renderBanner();
  const hadFocus = views.some((view) => view !== current() && view.element.contains(document.activeElement));
  views.forEach((view, i) => {
    view.element.hidden = view !== current();
    tabs[i].setAttribute("aria-selected", String(view === current()));
  });
  renderStates();
  renderTimeline();
  current()?.render();
  if (current()) renderSearch();
  if (hadFocus) current().focus();
}

buildHeader();
buildSearch(current);
for (const [i, view] of views.entries()) {
  view.element.className = "view";
  view.element.role = "tabpanel";
  tabs[i].role = "tab";
}
byId("tabs").append(...tabs);
byId("views").append(...views.map((view) => view.element));
byId("toolbar").hidden = views.length === 0;
byId("timeline").hidden = duration === 0;
if (views.length === 0) {
  byId("views").append(make("div", { id: "empty", class: "nothing" }, make("h2", {}, "Nothing to show"), data.whyEmpty ?? ""));
  byId("banner").toggleAttribute("open", data.judgement.remarks.length > 0);
}
listenForKeys(views, current);
onChange(render);
systemIsDark.addEventListener("change", notify);
notify();
current()?.focus();
document.body.dataset.ready = "true";
