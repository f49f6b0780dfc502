// The title, the choice of event, the banner on the quality of the data, and the filters that are in force.
import { choice } from "./controls.js";
import { data, duration, nodes, remember, rows } from "./data.js";
import { button, byId, make } from "./dom.js";
import { address, amount, bytes, count, integer, percent, sampleNoun, threadName, time } from "./format.js";
import { matchedStacks, selected } from "./selection.js";
import { go, state } from "./state.js";

const amounts = make("span", { id: "amount", class: "finding amount" });
const chooser = make("select", { id: "event", "aria-label": "Event" }, ...data.events.map(({ name }) => make("option", {}, name)));
const weigher = choice("weight", [["period", "Events", "Weigh each sample by its period, as report does"], ["samples", "Samples", "Count each sample once"]]);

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
  return { samples, isEven };
}

const totals = remember(() => state.event, () => totalsOf(state.event));

/** @param {string} title @param {string[]} items */
const section = (title, items) => (items.length ? [make("h2", {}, title), make("ul", {}, ...items.map((item) => make("li", {}, item)))] : []);

export function buildHeader() {
  document.title = `${data.title} – Pugmark`;
  byId("title").textContent = byId("title").title = data.title;
  byId("facts").textContent = [...(duration ? [time(duration)] : []), ...data.facts].join(" · ");
  chooser.hidden = data.kind !== "viewer" || data.events.length < 2;
  chooser.addEventListener("change", () => go({ event: chooser.selectedIndex, addresses: [] }));
  byId("choices").append(chooser, weigher);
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
  const chosen = parts.length ? [make("span", { id: "selected" }, `${count(selected().sampleCount, sampleNoun())} selected`)] : [];
  const canZoomIn = range.length > 0 && String(state.window) !== String(range);
  if (canZoomIn || state.window.length) parts.push(button(canZoomIn ? "Zoom timeline" : "Whole timeline", "Z", zoomTimeline));
  byId("filters").replaceChildren(...parts, ...chosen);
}

export function renderHeader() {
  const event = data.events[state.event];
  chooser.selectedIndex = state.event;
  weigher.hidden = Boolean(data.diff) || totals().isEven;
  const samples = data.diff ? `${count(totalsOf(0).samples, sampleNoun())} → ${count(totalsOf(1).samples, sampleNoun())}` : count(totals().samples, sampleNoun());
  amounts.textContent = !event ? "No samples" : event.isExact ? `${samples}, counted exactly` : `${samples} of ${event.name}`;
  renderFilters();
  const [found, { self, whole }] = [matchedStacks(), selected()];
  let matched = 0;
  for (let node = 0; found && node < nodes.count; node++) matched += found[node] * self[node];
  byId("matched").textContent = found ? `${percent(matched, whole)} · ${amount(matched)}` : "";
}
