// The calls of a trace, nested, along time or along each thread's count of instructions.
import { functionColours, theme } from "./colours.js";
import { choice } from "./controls.js";
import { calls, data, duration, firstWhere, functions, nodeOfRow, partOfRow, remember } from "./data.js";
import { button, hideTooltip, make, showTooltip } from "./dom.js";
import { count, integer, threadName, time, whereIs } from "./format.js";
import { nameInStatus } from "./names.js";
import { byFunction, chosenThreads, matches, selectionKey, zoomedStacks } from "./selection.js";
import { adjust, go, state } from "./state.js";
import { onKeys, Surface } from "./surface.js";
import { shownTime } from "./timeline.js";

/** @typedef {{lane: number, from: number, to: number}} Row the calls at one depth, in order; none for a lane's heading */

const RULER = 20;
const ROW = 19;
const SHORTEST_SPAN = 8;

const trace = /** @type {NonNullable<typeof data.calls>} */ (data.calls);
const hasTimes = Boolean(data.calls?.hasTimes) && duration > 0;
const surface = new Surface("calls", "Call timeline. Arrow keys move, Enter zooms to a call, W and S zoom, A and D pan.", draw);
const status = make("output", { id: "call", "aria-live": "polite" });

const isByTime = () => hasTimes && state.axis !== "instructions";
const axis = () => (isByTime() ? { begin: calls().start, length: calls().duration } : { begin: calls().position, length: calls().instructions });

/** Of the calls of one lane and depth, those that are a call or lie in it. @param {number} call @param {number} from @param {number} to */
function inside(call, from, to) {
  const { lane, depth, position, instructions } = calls();
  if (lane[from] !== lane[call] || depth[from] < depth[call]) return [from, from];
  if (depth[from] === depth[call]) return [call, call + 1];
  return [position[call], position[call] + instructions[call]].map((edge) => firstWhere(from, to, (i) => position[i] >= edge));
}

/** @type {() => Row[]} */
const rows = remember(
  () => [state.threads, state.within],
  () => {
    const { lane, depth } = calls();
    const found = [];
    for (let from = 0, to = 0; from < lane.length; from = to) {
      to = firstWhere(from, lane.length, (i) => lane[i] > lane[from] || depth[i] > depth[from]);
      if (chosenThreads().size > 0 && !chosenThreads().has(trace.lanes[lane[from]])) continue;
      const [first, end] = state.within < 0 ? [from, to] : inside(state.within, from, to);
      if (first === end) continue;
      if (lane[from] !== found.at(-1)?.lane) found.push({ lane: lane[from], from: first, to: first });
      found.push({ lane: lane[from], from: first, to: end });
    }
    return found;
  },
);

/** The selected time, or else the part of the axis in which calls begin or end. */
const wholeSpan = remember(
  () => [isByTime(), state.range, state.window, state.threads, state.within],
  () => {
    const [from, to] = state.range.length ? state.range : shownTime();
    if (isByTime() && (state.range.length || state.window.length)) return [from, to];
    const [{ start, duration: times }, { begin, length }] = [calls(), axis()];
    let [low, high] = [Infinity, 0];
    const include = (/** @type {number} */ when, /** @type {number} */ edge) => {
      if (when < from || when > to) return;
      low = Math.min(low, edge);
      high = Math.max(high, edge);
    };
    for (const row of rows()) {
      for (let i = row.from; i < row.to; i++) {
        include(start[i], begin[i]);
        include(start[i] + times[i], begin[i] + length[i]);
      }
    }
    return low === Infinity ? [0, SHORTEST_SPAN] : [low, Math.max(high, low + SHORTEST_SPAN)];
  },
);

const span = () => (state.span.length ? state.span : wholeSpan());

/** The first call of a row that ends at or after a point. @param {Row} row @param {number} point @param {number} from */
function firstReaching(row, point, from = row.from) {
  const { begin, length } = axis();
  return firstWhere(from, row.to, (i) => begin[i] + length[i] >= point);
}

/** Whether a call ran any of the stacks that the flame graph's zoom leaves. Of one that has no parts, only its function tells. */
const zoomTest = remember(selectionKey, () => {
  const stacks = zoomedStacks();
  if (!stacks) return null;
  const [part, { fn, firstPart, parts }] = [partOfRow(), calls()];
  const before = new Int32Array(part.reduce((most, one) => Math.max(most, one), 0) + 2);
  part.forEach((one, row) => (before[one + 1] |= stacks[nodeOfRow[row]]));
  for (let i = 1; i < before.length; i++) before[i] += before[i - 1];
  const upTo = (/** @type {number} */ end) => before[Math.min(end, before.length - 1)];
  return (/** @type {number} */ i) => byFunction().has(fn[i]) && (parts[i] === 0 || upTo(firstPart[i] + parts[i]) > upTo(firstPart[i]));
});

/** @param {Row} row @param {number} y @param {(fn: number) => string} colourOf */
function drawRow(row, y, colourOf) {
  const [{ begin, length }, { fn }, [from, to]] = [axis(), calls(), span()];
  const [scale, chosen, isInZoom] = [surface.width / (to - from), state.call, zoomTest()];
  const edges = (/** @type {number} */ i) => {
    const left = Math.max(0, (begin[i] - from) * scale);
    return [left, Math.max(1, Math.min(surface.width + 2, (begin[i] + length[i] - from) * scale) - left)];
  };
  for (let i = firstReaching(row, from); i < row.to && begin[i] <= to; ) {
    const [left, width] = edges(i);
    surface.pen.globalAlpha = !isInZoom || isInZoom(i) ? 1 : 0.2;
    surface.box(fn[i], colourOf(fn[i]), left, y, width, ROW);
    // Of the calls within one pixel only the first is drawn.
    i = width > 1 ? i + 1 : firstReaching(row, from + (left + 1) / scale, i + 1);
  }
  surface.pen.globalAlpha = 1;
  if (chosen >= row.from && chosen < row.to && begin[chosen] + length[chosen] >= from) surface.outline(edges(chosen)[0], y, edges(chosen)[1], ROW);
}

/** @param {import("./data.js").Gap} gap */
const xOfGap = (gap) => (((isByTime() ? gap.time : gap.position) - span()[0]) / (span()[1] - span()[0])) * surface.width;

/** @param {Row} row @param {number} y */
function drawHeading(row, y) {
  surface.fill(theme().panel, 0, y, surface.width, ROW - 1);
  for (const gap of trace.gaps) if (gap.lane === row.lane) surface.fill(theme().worse, xOfGap(gap) - 1, y + ROW - 6, 2, 5);
  surface.label(threadName(trace.lanes[row.lane]), theme().dim, 4, y + ROW / 2 - 2, 400);
}

function draw() {
  const all = rows();
  surface.setHeight(RULER + all.length * ROW);
  surface.clear();
  const colourOf = functionColours(matches());
  for (let i = Math.floor(surface.top / ROW); i < all.length && i * ROW < surface.top + surface.height; i++) {
    (all[i].from === all[i].to ? drawHeading : drawRow)(all[i], RULER + i * ROW - surface.top, colourOf);
  }
  surface.ruler(0, RULER, span(), isByTime() ? time : integer);
}

/** @param {number} x */
const valueAt = (x) => span()[0] + (x / surface.width) * (span()[1] - span()[0]);
/** @param {number} y */
const rowAt = (y) => (y < RULER ? undefined : rows()[Math.floor((y + surface.top - RULER) / ROW)]);

/** -1 if there is none. @param {import("./surface.js").Point} point */
function callAt({ x, y }) {
  const row = rowAt(y);
  if (!row) return -1;
  const { begin } = axis();
  return [firstReaching(row, valueAt(x)), firstReaching(row, valueAt(x - 2))].find((i) => i < row.to && begin[i] <= valueAt(x + 1)) ?? -1;
}

/** @param {number} call @returns {[string, string][]} */
function factsOf(call) {
  const { start, duration: length, instructions, note } = calls();
  return [["Instructions", integer(instructions[call])], ["Time", hasTimes ? time(length[call]) : ""], ["At", hasTimes ? time(start[call], 1) : ""], ["Note", trace.notes[note[call]]]];
}

/** Keeps it inside the whole. @param {number} from @param {number} length @param {(changes: {span: number[]}) => void} change */
function show(from, length, change = adjust) {
  const [low, high] = wholeSpan();
  const size = Math.min(high - low, Math.max(SHORTEST_SPAN, length));
  const start = Math.max(low, Math.min(high - size, from));
  change({ span: size === high - low ? [] : [start, start + size].map((edge) => Math.round(edge * 100) / 100) });
}

/** @param {number} factor @param {number} centre */
function zoom(factor, centre = (span()[0] + span()[1]) / 2) {
  const [from, to] = span();
  if (factor > 1 || to - from > SHORTEST_SPAN) show(centre - (centre - from) * factor, (to - from) * factor);
}

/** @param {number} part of the width */
const pan = (part) => show(span()[0] + part * (span()[1] - span()[0]), span()[1] - span()[0]);

function zoomToChosen() {
  const [{ begin, length }, chosen] = [axis(), state.call];
  if (chosen >= 0) show(begin[chosen] - length[chosen] / 50, length[chosen] * 1.04, go);
}

/** Chooses a call, and pans to it if it is out of sight. @param {number} call */
function choose(call) {
  const [{ begin, length }, [from, to]] = [axis(), span()];
  const row = rows().findIndex((one) => call >= one.from && call < one.to);
  const change = (/** @type {{span: number[]}} */ shown) => adjust({ call, function: call < 0 ? state.function : calls().fn[call], ...shown });
  if (row >= 0) surface.reveal(row * ROW, RULER + (row + 1) * ROW);
  if (call >= 0 && (begin[call] > to || begin[call] + length[call] < from)) show(begin[call] - (to - from) / 2, to - from, change);
  else change({ span: state.span });
}

/** The calls that the search finds, in the order in which each thread made them. */
const foundCalls = remember(
  () => [state.search, state.threads, state.within, isByTime(), wholeSpan()],
  () => {
    const [found, { fn, lane, position }, { begin }, [from, to]] = [matches(), calls(), axis(), wholeSpan()];
    const all = [];
    for (const row of rows()) for (let i = firstReaching(row, from); i < row.to && begin[i] <= to; i++) if (found?.[fn[i]]) all.push(i);
    return all.sort((one, other) => lane[one] - lane[other] || position[one] - position[other]);
  },
);

/** To a neighbour, the caller or the first callee. @param {number} sideways @param {number} down */
function move(sideways, down) {
  const [all, chosen] = [rows(), state.call];
  const index = all.findIndex((row) => chosen >= row.from && chosen < row.to);
  const row = all[index < 0 ? 1 : index + down];
  if (!row || row.from === row.to) return;
  const { position, instructions } = calls();
  const after = (/** @type {number} */ limit) => firstWhere(row.from, row.to, (i) => position[i] >= limit);
  const next = index < 0 ? firstReaching(row, span()[0]) : down === 0 ? chosen + sideways : down > 0 ? after(position[chosen]) : after(position[chosen] + 1) - 1;
  if (next < row.from || next >= row.to || (index >= 0 && down > 0 && position[next] >= position[chosen] + instructions[chosen])) return;
  choose(next);
}

let grabbed = { value: 0, top: 0 };
surface.onPointer({
  hover(point, event) {
    const [call, row] = [callAt(point), rowAt(point.y)];
    const gap = row && row.from === row.to && trace.gaps.find((near) => near.lane === row.lane && Math.abs(xOfGap(near) - point.x) < 4);
    if (gap) showTooltip(event, "Gap in the trace", [["Cause", gap.text]]);
    else if (call < 0) hideTooltip();
    else showTooltip(event, functions[calls().fn[call]].name, [["In", whereIs(calls().fn[call])], ...factsOf(call)]);
  },
  click: (point) => choose(callAt(point)),
  drag(from, to, isFirst) {
    if (isFirst) grabbed = { value: valueAt(from.x), top: surface.top };
    surface.element.scrollTop = grabbed.top + from.y - to.y;
    pan((grabbed.value - valueAt(to.x)) / (span()[1] - span()[0]));
  },
});
surface.canvas.addEventListener("dblclick", zoomToChosen);
surface.canvas.addEventListener("wheel", (event) => {
  const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
  if (!event.ctrlKey && !event.metaKey && !isSideways) return;
  event.preventDefault();
  if (isSideways) pan(event.deltaX / surface.width);
  else zoom(Math.exp(Math.max(-0.4, Math.min(0.4, event.deltaY / 100))), valueAt(surface.pointOf(event).x));
}, { passive: false });
onKeys(surface.canvas, {
  ArrowLeft: () => move(-1, 0), ArrowRight: () => move(1, 0), ArrowUp: () => move(0, -1), ArrowDown: () => move(0, 1),
  w: () => zoom(1 / 1.5), s: () => zoom(1.5), a: () => pan(-0.15), d: () => pan(0.15), Enter: zoomToChosen,
});
surface.element.classList.add("graph");

const axes = choice("axis", [["time", "Time", "Calls between two of the trace's time stamps have no width"], ["instructions", "Instructions", "Each thread's own count, which is exact"]], { span: [] });
axes.hidden = !hasTimes;
const reset = button("Reset zoom", "Escape", () => go({ span: [] }));
const exactEvent = data.events.findIndex(({ isExact }) => isExact);
const select = button("Select this call", "Limit every view to its instructions", () => go({ within: state.call, event: exactEvent, range: [], zoom: [], span: [] }));
const whyNot = make("span", { id: "unselectable", class: "dim" });
select.hidden = exactEvent < 0;
const hint = make("span", { class: "dim" }, `${hasTimes ? "" : "The trace has no times, so the axis counts instructions. "}Double-click a call or Ctrl+wheel to zoom, drag to pan.`);

/** @type {import("./main.js").View} */
export const callsView = {
  id: "calls",
  label: "Calls",
  isAvailable: Boolean(data.calls),
  element: make("div", {}, make("div", { class: "options" }, axes, reset, hint), surface.element, make("div", { class: "status" }, status, whyNot, select)),
  matches: () => ({ count: foundCalls().length, index: foundCalls().indexOf(state.call), show: (index) => choose(foundCalls()[index]) }),
  focus: () => surface.canvas.focus(),
  escape: () => state.span.length > 0 && (go({ span: [] }), true),
  render() {
    reset.disabled = state.span.length === 0;
    const chosen = rows().some((row) => state.call >= row.from && state.call < row.to) ? state.call : -1;
    select.disabled = chosen < 0 || calls().parts[chosen] === 0;
    whyNot.hidden = select.hidden || chosen < 0 || !select.disabled;
    whyNot.textContent = `Under ${count(trace.fewestToSelect, "instruction")}: view a part with --time`;
    whyNot.title = "The page keeps only the counts of longer calls apart. A page of a part of the trace, from --time or --tid, has room for shorter ones.";
    const facts = chosen < 0 ? [] : factsOf(chosen).flatMap(([name, value]) => (value ? [make("span", { class: "dim" }, `${name} `), `${value}\u2003`] : []));
    status.replaceChildren(...facts, chosen < 0 ? count(rows().reduce((sum, row) => sum + row.to - row.from, 0), "call") : nameInStatus(calls().fn[chosen]));
    draw();
  },
};
