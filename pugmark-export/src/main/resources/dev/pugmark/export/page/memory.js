// A heat map of data addresses over time. Selecting a part of it filters every view.
import { heatColour, theme } from "./colours.js";
import { choice } from "./controls.js";
import { addresses, byAddress, data, duration, firstWhere, remember, rows } from "./data.js";
import { hideTooltip, make, ramp, showTooltip } from "./dom.js";
import { address, bytes, count, time } from "./format.js";
import { chosenSeries, chosenSpace, filterKey, markedStacks, markKey, rowTest } from "./selection.js";
import { go, state } from "./state.js";
import { onKeys, Surface } from "./surface.js";
import { LABELS, shownTime } from "./timeline.js";

/** @typedef {{start: number, end: number, top: number, height: number, objects: Map<string, number>, samples: number}} Region */

const RULER = 20;
const CELL = 4;
const PAGE = 4096;
const CACHE_LINE = 64;
const LEAST_HEIGHT = 32;
/** Addresses closer than this are never drawn apart. */
const LEAST_GAP = 64 * PAGE;

const surface = new Surface("heat", "Heat map of data addresses over time. Up and Down select a region, Escape all.", draw);
const status = make("output", { id: "accesses" });
const legend = make("span", { class: "legend" });
/** While a part is being dragged out. @type {import("./surface.js").Point[]} */
let corners = [];

const timeSpan = () => (duration === 0 ? [0, 1] : state.range.length ? state.range : shownTime());

/** The selected addresses of the space that is shown. */
const bounds = () => state[chosenSpace()];

/** Returns the samples that have an address only in the other space. @param {(row: number, place: number, object: string) => void} visit */
function forEachAccess(visit) {
  const [places, found, passes, [from, to]] = [addresses[chosenSpace()], markedStacks(), rowTest(), timeSpan()];
  const others = addresses[chosenSpace() === "virtual" ? "physical" : "virtual"];
  let absent = 0;
  for (const series of places ? chosenSeries() : []) {
    for (let row = series.from; places && row < series.to; row++) {
      if (rows.time[row] < from || rows.time[row] > to || (found && !found[rows.node[row]]) || (passes && !passes(row))) continue;
      if (places[row] !== 0) visit(row, places[row], series.object);
      else if (others?.[row]) absent += rows.samples[row];
    }
  }
  return absent;
}

/** An address space is nearly all holes. The largest are cut out, and what is between them shares the height. @param {number} height @returns {Region[]} */
function findRegions(height) {
  const grain = bounds().length && Math.abs(bounds()[1] - bounds()[0]) <= 16 * PAGE ? CACHE_LINE : PAGE;
  /** @type {Set<number>} */
  const touched = new Set();
  forEachAccess((_, place) => touched.add(Math.floor(place / grain)));
  const starts = Float64Array.from(touched, (unit) => unit * grain).sort(byAddress);
  // No region holds both user and kernel memory.
  const gapBefore = (/** @type {number} */ i) => (starts[i] < starts[i - 1] ? Infinity : starts[i] - starts[i - 1]);
  const most = Math.max(2, Math.floor(height / (1.5 * LEAST_HEIGHT)));
  const cuts = [...starts.keys()].filter((i) => gapBefore(i) > LEAST_GAP).sort((one, other) => gapBefore(other) - gapBefore(one)).slice(0, most - 1);
  const edges = starts.length ? [0, ...cuts.sort((one, other) => one - other), starts.length] : [];
  const regions = edges.slice(1).map((edge, i) => ({ start: starts[edges[i]], end: starts[edge - 1] + grain, top: 0, height: edge - edges[i], objects: new Map(), samples: 0 }));
  const sizes = regions.reduce((sum, region) => sum + Math.sqrt(region.height), 0);
  let top = RULER;
  for (const region of regions) {
    region.top = top;
    region.height = CELL * Math.floor((LEAST_HEIGHT + (Math.max(0, height - regions.length * LEAST_HEIGHT) * Math.sqrt(region.height)) / sizes) / CELL);
    top += region.height;
  }
  return regions;
}

const map = remember(
  () => [filterKey(), markKey(), state.window, state.space, surface.width, surface.height],
  () => {
    const regions = findRegions(surface.height - RULER);
    const [from, to] = timeSpan();
    const columns = duration === 0 ? 1 : Math.max(1, Math.floor((surface.width - LABELS) / CELL));
    const cells = new Float64Array(columns * Math.ceil((regions.reduce((sum, region) => sum + region.height, RULER)) / CELL));
    const absent = forEachAccess((row, place, object) => {
      const region = regions[firstWhere(0, regions.length - 1, (i) => byAddress(regions[i + 1].start, place) > 0)];
      const line = Math.floor((region.top + ((place - region.start) / (region.end - region.start)) * (region.height - CELL)) / CELL);
      cells[line * columns + Math.min(columns - 1, Math.floor(((rows.time[row] - from) / (to - from)) * columns))] += rows.samples[row];
      region.objects.set(object, (region.objects.get(object) ?? 0) + rows.samples[row]);
      region.samples += rows.samples[row];
    });
    return { regions, columns, cells, absent, most: cells.reduce((most, cell) => Math.max(most, cell), 1) };
  },
);

/** @param {Region} region */
function objectsOf(region) {
  return [...region.objects].sort((one, other) => other[1] - one[1]).map(([name]) => name).filter(Boolean).slice(0, 4).join(", ");
}

function draw() {
  const pen = surface.clear();
  const { regions, columns, cells, absent, most } = map();
  const { text, dim, line, panel, accent } = theme();
  regions.forEach((region, i) => {
    if (i % 2 === 1) surface.fill(panel, 0, region.top, surface.width, region.height);
    surface.label(address(region.start), text, 12, region.top + 10, LABELS - 16);
    surface.label(`${bytes(region.end - region.start)}  ${objectsOf(region)}`, dim, 12, region.top + 24, LABELS - 16);
    surface.fill(line, 0, region.top + region.height - 1, surface.width, 1);
  });
  const width = (surface.width - LABELS) / columns;
  cells.forEach((samples, i) => {
    const left = Math.round((i % columns) * width);
    if (samples) surface.fill(heatColour(most === 1 ? 0.5 : Math.log(samples) / Math.log(most)), LABELS + left, Math.floor(i / columns) * CELL, Math.round(((i % columns) + 1) * width) - left, CELL);
  });
  if (duration > 0) surface.ruler(LABELS, RULER, timeSpan(), time);
  surface.fill(line, LABELS - 1, RULER, 1, surface.height);
  if (corners.length) {
    pen.strokeStyle = accent;
    pen.strokeRect(corners[0].x, corners[0].y, corners[1].x - corners[0].x, corners[1].y - corners[0].y);
  }
  const samples = regions.reduce((sum, region) => sum + region.samples, 0);
  status.textContent = samples ? `${count(samples, "sample")} with a data address, in ${count(regions.length, "region")}` : "No selected sample has such an address. Choose another event, or clear the filters.";
  if (absent) status.append(`${samples ? ";" : ""} ${count(absent, "selected sample")} without a ${chosenSpace()} address`);
  legend.replaceChildren(most > 1 ? ramp("1", [0, 0.25, 0.5, 0.75, 1].map(heatColour), count(most, "sample")) : "");
}

/** @param {number} y */
const regionAt = (y) => map().regions.find((region, i) => y < region.top + region.height || i === map().regions.length - 1);

/** @param {number} y */
function addressAt(y) {
  const region = regionAt(y);
  if (!region) return 0;
  const part = Math.max(0, Math.min(1, (y - region.top) / (region.height - CELL)));
  return Math.min(region.end - 1, region.start + Math.round(part * (region.end - region.start)));
}

/** @param {number} x */
function timeAt(x) {
  const [from, to] = timeSpan();
  return Math.round(from + Math.max(0, Math.min(1, (x - LABELS) / (surface.width - LABELS))) * (to - from));
}

surface.onPointer({
  hover({ x, y }, event) {
    const region = regionAt(y);
    surface.canvas.style.cursor = x < LABELS ? "pointer" : "crosshair";
    if (!region || y < RULER) return hideTooltip();
    const { cells, columns } = map();
    const samples = x < LABELS ? region.samples : (cells[Math.floor(y / CELL) * columns + Math.floor(((x - LABELS) / (surface.width - LABELS)) * columns)] ?? 0);
    const [from, to] = x < LABELS ? [region.start, region.end] : [0, CELL].map((offset) => addressAt(y - (y % CELL) + offset));
    const when = x < LABELS || duration === 0 ? "" : time(timeAt(x), (timeSpan()[1] - timeSpan()[0]) / 1000);
    showTooltip(event, `${address(from)} – ${address(to)}`, [["Region holds", objectsOf(region)], ["At", when], ["Samples", String(samples)]]);
  },
  click({ x, y }) {
    const region = regionAt(y);
    if (region && x < LABELS) go({ [chosenSpace()]: [region.start, region.end] });
  },
  drag(from, to) {
    corners = [from, to];
    draw();
  },
  drop(from, to) {
    corners = [];
    const ascending = (/** @type {number} */ one, /** @type {number} */ other) => one - other;
    const [low, high] = [addressAt(from.y), addressAt(to.y)].sort(byAddress);
    const range = [timeAt(from.x), timeAt(to.x)].sort(ascending);
    const line = (/** @type {number} */ place) => Math.floor(place / CACHE_LINE) * CACHE_LINE;
    go({ [chosenSpace()]: [line(low), line(high) + CACHE_LINE], range: duration > 0 && range[0] < range[1] ? range : state.range });
  },
});

/** The regions from before the keys narrowed the map to one of them. @type {Region[]} */
let cycled = [];
/** @param {number} direction */
function selectNext(direction) {
  if (bounds().length === 0 || cycled.length === 0) cycled = map().regions;
  const next = cycled[cycled.findIndex((region) => region.start === bounds()[0]) + direction];
  if (next) go({ [chosenSpace()]: [next.start, next.end] });
}
onKeys(surface.canvas, { ArrowDown: () => selectNext(1), ArrowUp: () => selectNext(-1) });

const spaces = choice("space", [["virtual", "Virtual", "Addresses as the programs saw them"], ["physical", "Physical", "Addresses in the machine's memory"]]);
for (const [i, present] of [addresses.virtual, addresses.physical].entries()) {
  if (!present) Object.assign(spaces.children[i], { disabled: true, title: i ? "The samples have none; record with --phys-data" : "The samples have none; record with -d" });
}
const processes = new Set(data.series.filter((series) => series.object).map((series) => data.threads?.[series.thread].pid));
const hint = `Drag to select a part; the other views then show which code touched it.${processes.size > 1 ? " Each process has its own virtual addresses: select one above." : ""}`;

/** @type {import("./main.js").View} */
export const memoryView = {
  id: "memory",
  label: "Memory",
  isAvailable: addresses[chosenSpace()] !== null,
  element: make("div", {}, make("div", { class: "options" }, spaces, make("span", { class: "dim" }, hint), legend), surface.element, make("div", { class: "status" }, status)),
  focus: () => surface.canvas.focus(),
  render: draw,
};
