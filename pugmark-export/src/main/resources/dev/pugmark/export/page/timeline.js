// The activity of each program, process and thread over time. What is selected here filters every view.
import { isDark, strongColour, theme } from "./colours.js";
import { data, duration, functions, nodes, once, remember, rows, threads } from "./data.js";
import { byId, hideTooltip, showTooltip } from "./dom.js";
import { amount, percent, time } from "./format.js";
import { groups, programs } from "./groups.js";
import { chosenThreads, markedStacks, markKey, overlap, rowsWithin, rowTest, sumOf, weights } from "./selection.js";
import { adjust, go, state } from "./state.js";
import { colourOf, describe, hasStates, isWait, spanAt, spans, spansOf, waitFrom, wakerName } from "./states.js";
import { onKeys, Surface } from "./surface.js";

/**
 * @typedef {object} Track
 * @property {number} id of its group; -1 for all
 * @property {number} thread -1 if it has several
 * @property {number[]} threads
 * @property {Track[]} members
 * @property {number} depth
 * @property {import("./data.js").Series[]} series
 * @property {number} weight
 */

export const LABELS = 200;
const RULER = 20;
const TRACK = 26;
/** The height of the states, along the bottom of a track. */
const BAND = hasStates ? 6 : 0;
/** From the bottom of a column up. */
const LAYERS = /** @type {const} */ (["match", "native", "jit", "kernel", "unnamed"]);
/** With fewer samples in a column, its height would show chance. */
const SAMPLES_A_COLUMN = 6;
const INDENT = 12;
/** In milliseconds. */
const MARK_DELAY = 50;
/** With more threads than this, programs and processes start folded. */
const FEW_THREADS = 8;

const surface = new Surface("tracks", "Timeline. Up and Down choose a thread and Space selects it. O opens a program or a process. Left and Right move the selected time, with Shift its end.", drawTimeline);
let cursor = 0;

export function shownTime() {
  return state.window.length ? state.window : [0, duration];
}

/** An inlined function is of the kind of the one that holds it. */
const layerOfNode = once(() => {
  const ofFunction = functions.map(({ kind }) => LAYERS.findIndex((layer) => layer === kind));
  const layers = new Uint8Array(nodes.count);
  for (let node = 0; node < nodes.count; node++) layers[node] = ofFunction[nodes.fn[node]] >= 0 ? ofFunction[nodes.fn[node]] : (layers[nodes.parent[node]] ?? 0);
  return layers;
});

/** All threads together. In each track the busiest member comes first. */
const allTrack = remember(
  () => [state.event, state.weight],
  () => {
    const weight = weights();
    const seriesOf = threads.map(() => /** @type {import("./data.js").Series[]} */ ([]));
    for (const series of data.series) if (series.event === state.event) seriesOf[series.thread].push(series);
    const others = new Set([...spans().thread, ...spans().waker, ...(data.calls?.lanes ?? [])]);
    /** @param {Pick<import("./groups.js").Group, "id" | "members" | "threads">} group @param {number} depth @returns {Track} */
    const trackOf = ({ id, members, threads: own }, depth) => {
      const series = own.flatMap((thread) => seriesOf[thread]);
      const active = members.map((member) => trackOf(member, depth + 1)).filter((track) => track.weight > 0 || track.threads.some((thread) => others.has(thread)));
      const sum = members.length ? active.reduce((all, track) => all + track.weight, 0) : series.reduce((all, { from, to }) => all + sumOf(weight.subarray(from, to)), 0);
      return { id, thread: members.length ? -1 : id, threads: own, members: active.sort((one, other) => other.weight - one.weight), depth, series, weight: sum };
    };
    let top = programs;
    while (top.length === 1 && top[0].members.length > 0) top = top[0].members;
    return trackOf({ id: -1, members: top, threads: [...threads.keys()] }, -1);
  },
);

/** @param {Track} track @returns {number} */
const threadCount = (track) => (track.thread >= 0 ? 1 : track.members.reduce((sum, member) => sum + threadCount(member), 0));
const startsOpen = remember(() => [state.event, state.weight], () => threadCount(allTrack()) <= FEW_THREADS);

/** The chosen wait and its waker are never folded away. @param {Track} track */
function isOpen({ id, threads: own }) {
  const hasWait = state.wait >= 0 && [spans().thread[state.wait], spans().waker[state.wait]].some((thread) => own.includes(thread));
  return id < 0 || hasWait || startsOpen() !== state.toggled.includes(id);
}

/** Those that are not folded away. One thread alone needs no sum. @type {() => Track[]} */
const tracks = remember(
  () => [state.event, state.weight, state.toggled, state.wait],
  () => {
    /** @param {Track} track @returns {Track[]} */
    const unfolded = (track) => [track, ...(track.members.length && isOpen(track) ? track.members.flatMap(unfolded) : [])];
    return unfolded(allTrack()).slice(Number(allTrack().members.length === 1));
  },
);

/** How long a track's columns are: no shorter than two pixels, nor than its samples can fill. @param {Track} track */
function stepOf(track) {
  const [from, to] = shownTime();
  let [rowCount, first, last] = [0, Infinity, 0];
  for (const series of track.series) {
    const [start, end] = rowsWithin(series, [from, to]);
    rowCount += end - start;
    if (end > start) [first, last] = [Math.min(first, rows.time[start]), Math.max(last, rows.time[end - 1])];
  }
  const filled = rowCount < 2 ? 0 : (SAMPLES_A_COLUMN * (last - first)) / rowCount;
  const resolution = Math.max(data.time?.resolution ?? 1, data.events[state.event]?.resolution ?? 0);
  return Math.ceil(Math.max((2 * (to - from)) / Math.max(2, surface.width - LABELS), Math.min((to - from) / 100, filled)) / resolution) * resolution;
}

/** The weight in each column and layer, and the highest weight for each nanosecond. @param {Track} track */
function chartOf(track) {
  const [[from, to], step, weight, layers, found] = [shownTime(), stepOf(track), weights(), layerOfNode(), markedStacks()];
  const passes = rowTest();
  const heights = new Float64Array(Math.floor((to - from) / step) + 1);
  const cells = new Float64Array(heights.length * LAYERS.length);
  for (const series of track.series) {
    const [first, end] = rowsWithin(series, [from, to]);
    for (let row = first; row < end; row++) {
      const node = rows.node[row];
      const layer = (found && !found[node]) || (passes && !passes(row)) ? LAYERS.length - 1 : state.search ? 0 : layers[node];
      const last = Math.min(heights.length - 1, Math.floor((rows.time[row] + (series.lasts ? rows.period[row] : 0) - from) / step));
      for (let column = Math.max(0, Math.floor((rows.time[row] - from) / step)); column <= last; column++) {
        const part = series.lasts ? overlap(row, from + column * step, from + (column + 1) * step) : weight[row];
        cells[column * LAYERS.length + layer] += part;
        heights[column] += part;
      }
    }
  }
  return { step, count: heights.length, cells, peak: heights.reduce((most, height) => Math.max(most, height), 0) / step };
}

const chartKey = () => [state.event, state.weight, state.window, state.virtual, state.physical, state.within, markKey()];

/** A track's chart is made as it comes into sight. Tracks share the scale of the busiest. */
const charts = remember(
  () => [chartKey(), surface.width],
  () => {
    /** @type {Map<Track, ReturnType<typeof chartOf>>} */
    const made = new Map();
    const of = (/** @type {Track} */ track) => {
      const chart = made.get(track) ?? chartOf(track);
      made.set(track, chart);
      return chart;
    };
    return { of, peak: Math.max(...allTrack().members.slice(0, 16).map((track) => of(track).peak), 0) };
  },
);

/** @param {number} when */
function xOf(when) {
  const [from, to] = shownTime();
  return LABELS + Math.max(0, Math.min(1, (when - from) / (to - from))) * (surface.width - LABELS);
}

/** @param {number} x */
function timeAt(x) {
  const [from, to] = shownTime();
  return Math.round(from + Math.max(0, Math.min(1, (x - LABELS) / (surface.width - LABELS))) * (to - from));
}

/** Outlines the chosen wait, and marks the moment of its wake-up in the waker's track. @param {Track} track @param {number} y */
function drawStates({ thread }, y) {
  const [from, to] = shownTime();
  const { thread: owner, start, length, waker } = spans();
  for (let [i, end] = spansOf(thread, from); i < end && start[i] <= to; i++) {
    surface.fill(colourOf(i), xOf(start[i]), y + TRACK - BAND, xOf(start[i] + length[i]) - xOf(start[i]), BAND - 1);
  }
  if (state.wait < 0 || thread < 0 || start[state.wait] > to || start[state.wait] + length[state.wait] < from) return;
  const [left, right] = [xOf(start[state.wait]), xOf(start[state.wait] + length[state.wait])];
  if (owner[state.wait] === thread) surface.outline(left, y, right - left + 1, TRACK);
  if (waker[state.wait] === thread) surface.fill(theme().text, right - 3, y, 3, TRACK - 1);
}

/** @param {Track} track @param {number} y */
function drawActivity(track, y) {
  const { step, count, cells, peak } = charts().of(track);
  const [from, to] = shownTime();
  const scale = (TRACK - 4 - BAND) / (step * Math.max(peak, track.id < 0 ? 0 : charts().peak) || 1);
  const colours = LAYERS.map(strongColour);
  const floor = y + TRACK - 1 - BAND;
  for (let column = 0; column < count; column++) {
    const left = Math.min(Math.round(xOf(from + column * step)), surface.width - 1);
    const width = Math.max(1, Math.round(xOf(from + (column + 1) * step)) - left);
    for (let layer = 0, bottom = floor; layer < LAYERS.length; layer++) {
      const height = cells[column * LAYERS.length + layer] * scale;
      if (height === 0) continue;
      const drawn = bottom === floor ? Math.max(1, height) : height;
      surface.fill(colours[layer], left, bottom - drawn, width, drawn);
      bottom -= drawn;
    }
  }
  for (const gap of data.calls?.gaps ?? []) {
    if (track.id >= 0 && track.threads.includes(data.calls?.lanes[gap.lane] ?? -1) && gap.time >= from && gap.time <= to) surface.fill(theme().worse, xOf(gap.time), y, 1, 6);
  }
}

/** @param {Track} track */
const nameOf = (track) => (track.id < 0 ? `All ${threadCount(track)} threads` : groups[track.id].label);

/** Where its name begins, which is after the arrows if there are any. @param {Track} track */
const indentOf = (track) => INDENT * (1 + (track.id >= 0 && allTrack().members.some(({ members }) => members.length > 0) ? track.depth + 0.7 : 0));

/** @param {Track} track @param {number} index @param {number} y */
function drawTrack(track, index, y) {
  const { text, dim, line, chosen, accent } = theme();
  const isSelected = state.threads.includes(track.id);
  const all = allTrack().weight;
  if (isSelected) surface.fill(chosen, 0, y, LABELS, TRACK);
  if (index === cursor && surface.canvas.matches(":focus-visible")) surface.fill(accent, 0, y, 3, TRACK);
  surface.pen.globalAlpha = state.threads.length === 0 || (track.id >= 0 && track.threads.some((thread) => chosenThreads().has(thread))) ? 1 : 0.35;
  if (track.id >= 0 && track.members.length) surface.label(isOpen(track) ? "▾" : "▸", dim, indentOf(track) - INDENT, y + TRACK / 2, 20);
  surface.label(nameOf(track), text, indentOf(track), y + TRACK / 2, LABELS - 44 - indentOf(track));
  surface.pen.textAlign = "right";
  if (track.id >= 0 && all > 0) surface.label(`${((100 * track.weight) / all).toFixed(track.weight < all / 10 ? 1 : 0)}%`, dim, LABELS - 8, y + TRACK / 2, 50);
  surface.pen.textAlign = "left";
  drawActivity(track, y);
  drawStates(track, y);
  surface.pen.globalAlpha = 1;
  surface.fill(line, 0, y + TRACK - 1, surface.width, 1);
}

function drawRange() {
  const { page, accent } = theme();
  const [left, right] = state.range.map((when) => Math.round(xOf(when)));
  surface.pen.globalAlpha = 0.68;
  surface.fill(page, LABELS, RULER, left - LABELS, surface.height);
  surface.fill(page, right, RULER, surface.width - right, surface.height);
  surface.pen.globalAlpha = 1;
  surface.fill(accent, left, RULER - 3, right - left, 3);
  for (const x of [left, right - 1]) surface.fill(accent, x, RULER, 1, surface.height);
}

function drawTimeline() {
  if (duration === 0) return;
  const all = tracks();
  surface.setHeight(RULER + all.length * TRACK - 1);
  surface.clear();
  for (let i = Math.floor(surface.top / TRACK); i < all.length && RULER + i * TRACK < surface.top + surface.height; i++) {
    drawTrack(all[i], i, RULER + i * TRACK - surface.top);
  }
  surface.ruler(LABELS, RULER, shownTime(), time);
  surface.fill(theme().line, LABELS - 1, RULER, 1, surface.height);
  if (state.range.length) drawRange();
}

/** Most changes of the state, such as the choice of a function, leave the timeline as it is. */
const redraw = remember(() => [chartKey(), state.range, state.threads, state.toggled, state.wait, isDark()], drawTimeline);
let lastZoom = String(state.zoom);

/** After a jump, the track of the waker or of the wait may be out of sight. */
const revealWait = remember(
  () => [state.wait, state.threads],
  () => {
    if (state.wait < 0) return;
    const { thread, waker } = spans();
    const wanted = state.threads.includes(waker[state.wait]) ? waker[state.wait] : thread[state.wait];
    cursor = Math.max(0, tracks().findIndex((track) => track.thread === wanted));
    surface.reveal(cursor * TRACK, RULER + (cursor + 1) * TRACK);
  },
);

export function renderTimeline() {
  // Marking a zoom reads every sample, which the flame graph should not wait for.
  if (String(state.zoom) === lastZoom) redraw();
  else requestAnimationFrame(() => setTimeout(redraw, MARK_DELAY));
  lastZoom = String(state.zoom);
  revealWait();
}

/** @param {import("./surface.js").Point} point */
const trackAt = ({ y }) => (y < RULER ? undefined : tracks()[Math.floor((y + surface.top - RULER) / TRACK)]);

/** @param {Track} track @param {boolean} adds */
function selectThread({ id }, adds) {
  const others = state.threads.filter((other) => other !== id);
  const wasSelected = others.length < state.threads.length;
  go({ threads: id < 0 ? [] : adds ? (wasSelected ? others : [...others, id]) : wasSelected && others.length === 0 ? [] : [id] });
}

/** @param {Track} track */
function fold({ id, members }) {
  if (id >= 0 && members.length) go({ toggled: state.toggled.includes(id) ? state.toggled.filter((other) => other !== id) : [...state.toggled, id] });
}

/** The edge of the selection that is under the pointer; -1 if none is. @param {number} x */
const edgeAt = (x) => state.range.findIndex((when) => Math.abs(xOf(when) - x) < 5);

/** @param {Track} track @param {number} x @returns {[string, string][]} */
function factsAt(track, x) {
  const [when, [from, to]] = [timeAt(x), shownTime()];
  const { step, cells } = charts().of(track);
  const first = Math.floor((when - from) / step) * LAYERS.length;
  const weight = cells.subarray(first, first + LAYERS.length).reduce((sum, part) => sum + part, 0);
  const span = spanAt(track.thread, when);
  return [["At", time(when, (to - from) / 1000)], [`In ${time(step)}`, amount(weight)], ["State", span < 0 ? "" : describe(span)], ["Woken by", span < 0 ? "" : wakerName(span)]];
}

let anchor = 0;
surface.onPointer({
  hover(point, event) {
    const track = trackAt(point);
    surface.canvas.style.cursor = point.x < LABELS ? "pointer" : edgeAt(point.x) >= 0 ? "ew-resize" : "text";
    if (!track) return hideTooltip();
    const process = track.thread < 0 ? "" : String(threads[track.thread].pid);
    showTooltip(event, nameOf(track), point.x >= LABELS ? factsAt(track, point.x) : [["Process", process], ["Total", `${percent(track.weight, allTrack().weight)} · ${amount(track.weight)}`]]);
  },
  click(point, event) {
    const track = trackAt(point);
    const span = track ? spanAt(track.thread, timeAt(point.x)) : -1;
    if (point.x >= LABELS) go({ range: [], span: [], wait: isWait(span) ? span : -1 });
    else if (track?.members.length && track.id >= 0 && point.x < indentOf(track)) fold(track);
    else if (track) selectThread(track, event.ctrlKey || event.metaKey || event.shiftKey);
  },
  drag(from, to, isFirst) {
    if (isFirst) anchor = edgeAt(from.x) >= 0 ? state.range[1 - edgeAt(from.x)] : timeAt(from.x);
    const range = [anchor, timeAt(to.x)].sort((one, other) => one - other);
    adjust({ range: range[0] < range[1] ? range : [], span: [] });
  },
});

/** @param {number} direction @param {KeyboardEvent} event */
function moveRange(direction, event) {
  const [from, to] = shownTime();
  const step = Math.max(1, Math.round((to - from) / 20));
  const [start, end] = state.range.length ? state.range : [from, from + step];
  const shift = state.range.length === 0 ? 0 : direction < 0 ? -Math.min(step, event.shiftKey ? end - start - 1 : start - from) : Math.min(step, to - end);
  adjust({ range: [event.shiftKey ? start : start + shift, end + shift], span: [] });
}

/** @param {number} direction */
function moveCursor(direction) {
  cursor = Math.max(0, Math.min(tracks().length - 1, cursor + direction));
  surface.reveal(cursor * TRACK, RULER + (cursor + 1) * TRACK);
  drawTimeline();
}

/** @param {number} direction */
function moveWait(direction) {
  const { thread } = tracks()[cursor] ?? tracks()[0];
  const isOnTrack = state.wait >= 0 && spans().thread[state.wait] === thread;
  const [first] = spansOf(thread, state.range[1] ?? shownTime()[0]);
  const wait = waitFrom(thread, isOnTrack ? state.wait + direction : first, direction);
  if (wait >= 0) go({ wait });
}

onKeys(surface.canvas, {
  o: () => fold(tracks()[cursor] ?? tracks()[0]),
  n: () => moveWait(1),
  p: () => moveWait(-1),
  ArrowUp: () => moveCursor(-1),
  ArrowDown: () => moveCursor(1),
  ArrowLeft: (event) => moveRange(-1, event),
  ArrowRight: (event) => moveRange(1, event),
  " ": () => selectThread(tracks()[cursor] ?? tracks()[0], true),
  Enter: () => selectThread(tracks()[cursor] ?? tracks()[0], false),
});
surface.canvas.addEventListener("focus", drawTimeline);
surface.canvas.addEventListener("blur", drawTimeline);
byId("timeline").append(surface.element);
