// The title, the choice of event, the banner on the quality of the data, and the filters that are in force.
import { choice } from "./controls.js";
import { data, duration, nodes, remember, rows } from "./data.js";
import { button, byId, make } from "./dom.js";
import { address, amount, bytes, count, integer, percent, sampleNoun, threadName, time } from "./format.js";
import { matchedStacks, selected } from "./selection.js";
import { go, state } from "./state.js";

const amounts = make("span", { id: "amount", class: "finding amount" });
const recorded = data.events.filter(({ isDuration }) => !isDuration);
const chooser = make("select", { id: "event", "aria-label": "Event" }, ...recorded.map(({ name }) => make("option", {}, name)));
const weigher = choice("weight", [["period", "Events", "Weigh each sample by its period, as report does"], ["samples", "Samples", "Count each sample once"]]);

const MODES = [["CPU", "The recorded samples"], ["Waiting", "The time that threads were off the CPU"], ["Wall", "Running and waiting time together"]];
const modes = MODES.map(([label, title], mode) => button(label, title, () => go({ event: mode === 0 ? chooser.selectedIndex : recorded.length + mode - 1, addresses: [] })));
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

/** @param {string} title @param {string[]} items */
const section = (title, items) => (items.length ? [make("h2", {}, title), make("ul", {}, ...items.map((item) => make("li", {}, item)))] : []);

export function buildHeader() {
  document.title = `${data.title} – Pugmark`;
  byId("title").textContent = byId("title").title = data.title;
  byId("facts").textContent = [...(duration ? [time(duration)] : []), ...data.facts].join(" · ");
  switcher.hidden = data.kind !== "viewer" || data.events.length < recorded.length + 2;
  modes[0].disabled = recorded.length === 0;
  chooser.addEventListener("change", () => go({ event: chooser.selectedIndex, addresses: [] }));
  byId("choices").append(chooser, weigher, switcher);
  const more = data.remarks.length ? count(data.remarks.length, "remark") : "Details";
  const findings = data.findings.map(({ level, text }) => make("span", { class: `finding ${level}` }, text.replace(/\d{4,}/, (digits) => integer(Number(digits)))));
  byId("findings").append(amounts, ...findings, make("span", { class: "finding more" }, more));
  byId("remarks").append(
    ...section("The data", data.remarks.length ? data.remarks : ["Nothing is known to be missing."]),
    ...section("This page holds", ["the command in its title, and the names of threads, functions and binaries", ...(data.embedded ?? [])]),
    ...section("Times", data.time ? [`0 is ${data.time.origin} s on the recording's clock, which --time uses`] : []),
  );
}

/** @param {string} label @param {Partial<import("./state.js").State>} cleared */
function filter(label, cleared) {
  const element = button(label, "Remove this filter", () => go(cleared));
  element.className = "filter";
  return element;
}

export function zoomTimeline() {
  const isZoomedToRange = state.range.length === 0 || String(state.window) === String(state.range);
  go({ window: isZoomedToRange ? [] : state.range });
}

function renderFilters() {
  const { range, threads, addresses } = state;
  const parts = [];
  if (range.length) {
    const step = (range[1] - range[0]) / 100;
    parts.push(filter(`${time(range[0], step, range[1])} – ${time(range[1], step)}`, { range: [], window: [], span: [] }));
  }
  if (threads.length) parts.push(filter(threads.length === 1 ? threadName(threads[0]) : count(threads.length, "thread"), { threads: [] }));
  if (addresses.length) parts.push(filter(`${address(addresses[0])} + ${bytes(addresses[1] - addresses[0])}`, { addresses: [] }));
  const size = data.events[state.event]?.isDuration ? time(selected().whole) : count(selected().sampleCount, sampleNoun());
  const chosen = parts.length ? [make("span", { id: "selected" }, `${size} selected`)] : [];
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
  // They say nothing of the waits whose stacks were not seen.
  for (const praise of byId("findings").querySelectorAll(".good")) praise.toggleAttribute("hidden", isDuration);
  const sizeOf = (/** @type {ReturnType<typeof totalsOf>} */ { samples, period }) => (isDuration ? time(period) : count(samples, sampleNoun()));
  const size = data.diff ? `${sizeOf(totalsOf(0))} → ${sizeOf(totalsOf(1))}` : sizeOf(totals());
  amounts.textContent = !event ? "No samples" : event.isExact ? `${size}, counted exactly` : `${size} of ${event.name}${isDuration ? " time" : ""}`;
  renderFilters();
  const [found, { self, whole }] = [matchedStacks(), selected()];
  let matched = 0;
  for (let node = 0; found && node < nodes.count; node++) matched += found[node] * self[node];
  byId("matched").textContent = found ? `${percent(matched, whole)} · ${amount(matched)}` : "";
}
