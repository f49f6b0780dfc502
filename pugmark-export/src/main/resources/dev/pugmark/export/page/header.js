// The title, the choice of event, and the filters that are in force.
import { choice } from "./controls.js";
import { calls, data, duration, remember, rows } from "./data.js";
import { button, byId, make } from "./dom.js";
import { address, bytes, count, percent, sampleNoun, threadName, time } from "./format.js";
import { shortest } from "./names.js";
import { chosenThreads, selected, unzoomed } from "./selection.js";
import { go, NO_EVENT_FILTERS, state } from "./state.js";

const amounts = make("span", { id: "amount", class: "finding amount" });
const recorded = data.events.filter(({ isDuration }) => !isDuration);
const chooser = make("select", { id: "event", "aria-label": "Event" }, ...recorded.map(({ name }) => make("option", {}, name)));
const weigher = choice("weight", [["period", "Events", "Weigh each sample by its period, as report does"], ["samples", "Samples", "Count each sample once"]]);

const MODES = [["CPU", "The recorded samples"], ["Waiting", "The time that threads were off the CPU"], ["Wall", "Running and waiting time together"]];
const modes = MODES.map(([label, title], mode) => button(label, title, () => go({ event: mode === 0 ? chooser.selectedIndex : recorded.length + mode - 1, ...NO_EVENT_FILTERS })));
const switcher = make("span", { id: "mode", class: "group", role: "group", "aria-label": "Which time" }, ...modes);

/** @param {number} event */
function totalsOf(event) {
  let [samples, period, isEven] = [0, 0, true];
  for (const series of data.series.filter((one) => one.event === event)) {
    for (let row = series.from; row < series.to; row++) {
      isEven &&= samples === 0 || rows.period[row] / rows.samples[row] === period / samples;
      samples += rows.samples[row];
      period += rows.period[row];
    }
  }
  return { samples, period, isEven };
}

const totals = remember(() => state.event, () => totalsOf(state.event));

export function buildHeader() {
  document.title = `${data.title} – Pugmark`;
  byId("title").textContent = byId("title").title = data.title;
  byId("facts").textContent = [...(duration ? [time(duration)] : []), ...data.facts].join(" · ");
  switcher.hidden = data.kind !== "viewer" || data.events.length < recorded.length + 2;
  modes[0].disabled = recorded.length === 0;
  chooser.addEventListener("change", () => go({ event: chooser.selectedIndex, ...NO_EVENT_FILTERS }));
  byId("choices").append(chooser, weigher, switcher);
  byId("findings").append(amounts);
}

/** @param {string} label @param {Partial<import("./state.js").State>} cleared */
function filter(label, cleared) {
  const element = button(label, `${label}: remove this filter`, () => go(cleared));
  element.className = "filter";
  return element;
}

export function zoomTimeline() {
  const isZoomedToRange = state.range.length === 0 || String(state.window) === String(state.range);
  go({ window: isZoomedToRange ? [] : state.range });
}

function renderFilters() {
  const { range, threads, zoom, within } = state;
  const parts = [];
  if (range.length) {
    const step = (range[1] - range[0]) / 100;
    parts.push(filter(`${time(range[0], step, range[1])} – ${time(range[1], step)}`, { range: [], window: [], span: [] }));
  }
  if (threads.length) parts.push(filter(threads.length === 1 ? threadName(threads[0]) : count(chosenThreads().size, "thread"), { threads: [] }));
  for (const space of /** @type {const} */ (["virtual", "physical"])) {
    if (!state[space].length) continue;
    const [low, high] = state[space];
    parts.push(filter(`${space} ${address(low)} ${low < high ? `+ ${bytes(high - low)}` : `– ${address(high)}`}`, { [space]: [] }));
  }
  if (within >= 0) parts.push(filter(`One call of ${shortest(calls().fn[within])}`, { within: -1, span: [] }));
  if (zoom.length) parts.push(filter(`Zoomed to ${shortest(zoom[zoom.length - 1])}`, { zoom: [], frame: [] }));
  const size = data.events[state.event]?.isDuration ? time(selected().whole) : count(selected().sampleCount, sampleNoun());
  const part = zoom.length && !data.diff ? `, ${percent(selected().whole, unzoomed().after.whole)} of the graph` : "";
  const chosen = parts.length ? [make("span", { id: "selected" }, `${size} selected${part}`)] : [];
  const canZoomIn = range.length > 0 && String(state.window) !== String(range);
  if (canZoomIn || state.window.length) parts.push(button(canZoomIn ? "Zoom timeline" : "Whole timeline", "Z", zoomTimeline));
  byId("filters").replaceChildren(...parts, ...chosen);
}

export function renderHeader() {
  const event = data.events[state.event];
  const isDuration = Boolean(event?.isDuration);
  if (!isDuration) chooser.selectedIndex = state.event;
  chooser.hidden = data.kind !== "viewer" || recorded.length < 2 || isDuration;
  modes.forEach((element, mode) => element.setAttribute("aria-pressed", String(mode === Math.max(0, state.event - recorded.length + 1))));
  weigher.hidden = Boolean(data.diff) || isDuration || totals().isEven;
  const sizeOf = (/** @type {ReturnType<typeof totalsOf>} */ { samples, period }) => (isDuration ? time(period) : count(samples, sampleNoun()));
  const size = data.diff ? `${sizeOf(totalsOf(0))} → ${sizeOf(totalsOf(1))}` : sizeOf(totals());
  amounts.textContent = !event ? "No samples" : event.isExact ? `${size}, counted exactly` : `${size} of ${event.name}${isDuration ? " time" : ""}`;
  renderFilters();
}
