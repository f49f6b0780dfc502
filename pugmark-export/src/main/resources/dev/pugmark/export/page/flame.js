// The flame graph, which also draws the difference of two profiles.
import { comparer, signed, verdict } from "./change.js";
import { changeColour, functionColours, kindColour } from "./colours.js";
import { choice, inlinedToggle, toggle } from "./controls.js";
import { data, functions, hasKind, remember } from "./data.js";
import { button, hideTooltip, make, ramp, showTooltip, swatch } from "./dom.js";
import { percent, share, whereIs } from "./format.js";
import { rootFrame } from "./frames.js";
import { nameInStatus, shortest } from "./names.js";
import { choosing, filterKey, matches, unzoomed } from "./selection.js";
import { adjust, go, state } from "./state.js";
import { onKeys, Surface } from "./surface.js";

/** @typedef {import("./frames.js").Frame} Frame */
/** @typedef {{frame: Frame, x: number, width: number}} Box */

const ROW = 19;
/** The search does not step to frames with less of the zoomed one. */
const LEAST_MATCH = 1e-5;
/** @type {[import("./data.js").Kind, string][]} */
const LEGEND = [["native", "Native"], ["inlined", "Inlined"], ["kernel", "Kernel"], ["jit", "JIT"], ["interpreted", "Interpreted"], ["unnamed", "No symbol"], ["incomplete", "Cut stack"]];

const surface = new Surface("graph", "Flame graph. Arrow keys move, Enter zooms, Escape zooms out.", draw);
const status = make("output", { id: "status", "aria-live": "polite" });
const legend = make("span", { class: "legend" });
const root = remember(() => [filterKey(), state.focus, state.invert], () => rootFrame(unzoomed(), state.focus, state.invert));
let lastZoom = "";
/** By depth, what was drawn. @type {Box[][]} */
let boxes = [];

const zoomed = () => root().descend(state.zoom);
const current = () => (state.frame.length > state.zoom.length && state.zoom.every((fn, i) => state.frame[i] === fn) ? root().descend(state.frame) : zoomed());

/** In a comparison, the mean of both shares leaves nothing out. @returns {(frame: Frame) => number} */
function widths() {
  if (!data.diff || state.widths === "after") return (frame) => frame.total;
  const compare = comparer();
  return state.widths === "before" ? (frame) => frame.before : (frame) => compare(frame.before, 0).before + compare(0, frame.total).after;
}

/** @returns {(frame: Frame) => string} */
function colours() {
  const ofFunction = functionColours(matches());
  if (!data.diff || matches()) return (frame) => (frame.fn < 0 ? kindColour("thread") : ofFunction(frame.fn, frame.executions[0]?.[0]));
  const compare = comparer();
  return (frame) => {
    const { before, after, change, exceedsNoise } = compare(frame.before, frame.total);
    return changeColour(exceedsNoise ? change / Math.max(before, after) : 0);
  };
}

function layOut() {
  const widthOf = widths();
  const top = zoomed();
  const whole = surface.element.clientWidth;
  const scale = whole / (widthOf(top) || 1);
  boxes = [];
  for (let frame = top.parent; frame; frame = frame.parent) boxes[frame.depth] = [{ frame, x: 0, width: whole }];
  const pending = [{ frame: top, x: 0, width: whole }];
  for (let box = pending.pop(); box; box = pending.pop()) {
    (boxes[box.frame.depth] ??= []).push(box);
    let x = box.x;
    for (const frame of box.frame.children) {
      const width = widthOf(frame) * scale;
      // Of the frames within one pixel, the one at its middle stands for all, so that the graph keeps its shape.
      if (Math.round(x + width) > Math.round(x)) pending.push({ frame, x, width });
      x += width;
    }
  }
  surface.setHeight(boxes.length * ROW);
}

function draw() {
  layOut();
  const pen = surface.clear();
  const [colourOf, zoomDepth, chosen, top] = [colours(), zoomed().depth, current(), surface.top];
  for (let depth = Math.floor(top / ROW); depth < boxes.length && depth * ROW < top + surface.height; depth++) {
    pen.globalAlpha = depth < zoomDepth ? 0.55 : 1;
    for (const { frame, x, width } of boxes[depth]) {
      surface.box(frame.fn, colourOf(frame), x, depth * ROW - top, width, ROW);
      if (frame === chosen && depth > 0) surface.outline(x, depth * ROW - top, width, ROW);
    }
  }
}

/** @param {Frame} frame @returns {[string, string | Node][]} */
function factsOf(frame) {
  if (data.diff) {
    const change = comparer()(frame.before, frame.total);
    const text = `${signed(change.change)}, ${change.exceedsNoise ? "beyond" : "within"} noise of ${percent(change.noise, 1)}`;
    return [["Before", percent(change.before, 1)], ["After", percent(change.after, 1)], ["Change", make("span", { class: verdict(change) }, text)]];
  }
  const { whole } = unzoomed().after;
  const ran = frame.executions.map(([way, weight]) => `${percent(weight, frame.total)} ${way}`).join(", ");
  return [["Total", share(frame.total, whole)], ["Self", frame.self ? share(frame.self, whole) : ""], ["Ran", ran]];
}

/** @param {import("./surface.js").Point} point */
function frameAt({ x, y }) {
  return boxes[Math.floor((y + surface.top) / ROW)]?.find((box) => x >= Math.round(box.x) && x < Math.round(box.x + box.width))?.frame;
}

/** @param {Frame} frame */
const isCode = (frame) => frame.fn >= 0 && !["thread", "incomplete"].includes(functions[frame.fn].kind);

/** @param {Frame} frame */
function zoomTo(frame) {
  go({ zoom: frame.path, frame: [], function: isCode(frame) ? frame.fn : state.function });
}

/** @param {Frame | null | undefined} frame */
function moveTo(frame) {
  if (!frame) return;
  surface.reveal(frame.depth * ROW, (frame.depth + 1) * ROW);
  if (frame.depth < zoomed().depth) zoomTo(frame);
  else adjust({ frame: frame.path, function: isCode(frame) ? frame.fn : state.function });
}

/** @param {number} direction */
function moveSideways(direction) {
  const row = (boxes[current().depth] ?? []).slice().sort((one, other) => one.x - other.x);
  const index = row.findIndex((box) => box.frame === current());
  moveTo(row[index + direction]?.frame);
}

/** The widest first. */
const foundFrames = remember(
  () => [filterKey(), state.focus, state.invert, state.zoom, state.search, state.widths],
  () => {
    const [found, widthOf, top] = [matches(), widths(), zoomed()];
    const frames = [top];
    for (const frame of frames) for (const child of frame.children) if (widthOf(child) >= LEAST_MATCH * widthOf(top)) frames.push(child);
    return frames.filter((frame) => found?.[frame.fn]).sort((one, other) => widthOf(other) - widthOf(one));
  },
);

function focusOnCurrent() {
  if (current().fn >= 0) go({ focus: current().fn, zoom: [], frame: [] });
}

surface.onPointer({
  hover(point, event) {
    const frame = frameAt(point);
    surface.canvas.style.cursor = frame ? "pointer" : "";
    if (!frame) return hideTooltip();
    const ofZoomed = frame.depth > zoomed().depth && zoomed().depth > 0 && !data.diff ? percent(frame.total, zoomed().total) : "";
    showTooltip(event, frame.name, [["In", frame.fn < 0 ? "" : whereIs(frame.fn)], ...factsOf(frame), ["Of the zoomed frame", ofZoomed]]);
  },
  click(point) {
    const frame = frameAt(point);
    if (frame) zoomTo(frame);
  },
});
onKeys(surface.canvas, {
  ArrowUp: () => moveTo(current().parent),
  ArrowDown: () => moveTo(current().children.slice().sort((one, other) => widths()(other) - widths()(one))[0]),
  ArrowLeft: () => moveSideways(-1),
  ArrowRight: () => moveSideways(1),
  Enter: () => zoomTo(current()),
  f: focusOnCurrent,
});

const reset = button("Reset zoom", "Escape", () => zoomTo(root()));
const unfocus = button("", "Show all stacks again", () => go({ focus: -1, zoom: [], frame: [] }));
const actions = [
  button("Focus", "Merge all calls of this function, and show only those (F)", focusOnCurrent),
  button("Callers and callees", "Show all its calls in the table of functions", () => go({ view: "functions", ...choosing(current().fn), zoom: [] })),
  ...(data.code ? [button("Code", "Show its source lines and instructions", () => go({ view: "code", ...choosing(current().fn) }))] : []),
];
const options = make("div", { class: "options" }, toggle("invert", "Invert", "Start from the functions that were running (I)"), inlinedToggle());
options.append(
  data.diff
    ? choice("widths", [["before", "Before", "Widths of the first profile"], ["both", "Both", "The mean of both widths"], ["after", "After", "Widths of the second profile"]])
    : toggle("merge", "Merge threads", "Leave out the row of thread names (M)"),
  reset,
  unfocus,
  legend,
);
unfocus.className = "filter";
unfocus.setAttribute("aria-pressed", "true");
surface.element.classList.add("graph");

function describeCurrent() {
  const frame = current();
  const where = frame.fn < 0 ? "" : whereIs(frame.fn);
  const facts = factsOf(frame).flatMap(([name, value]) => (value ? [make("span", { class: "dim" }, `${name} `), value, "\u2003"] : []));
  status.replaceChildren(...facts, frame.fn < 0 ? make("b", {}, frame.name) : nameInStatus(frame.fn), make("span", { class: "dim" }, where && ` (${where})`));
  for (const action of actions) action.disabled = !isCode(frame);
}

/** @type {import("./main.js").View} */
export const flameView = {
  id: "flame",
  label: "Flame graph",
  isAvailable: data.rows.node.count > 0,
  element: make("div", {}, options, surface.element, make("div", { class: "status" }, status, ...actions)),
  focus: () => surface.canvas.focus(),
  matches: () => ({ count: foundFrames().length, index: foundFrames().indexOf(current()), show: (index) => moveTo(foundFrames()[index]) }),
  escape() {
    if (state.zoom.length > 0) go({ zoom: [], frame: [] });
    else if (state.focus >= 0) go({ focus: -1, frame: [] });
    else return false;
    return true;
  },
  render() {
    const zoom = JSON.stringify([state.zoom, state.focus, state.invert]);
    const hasMoved = zoom !== lastZoom;
    lastZoom = zoom;
    reset.disabled = state.zoom.length === 0;
    unfocus.hidden = state.focus < 0;
    unfocus.textContent = state.focus < 0 ? "" : `✕ ${state.invert ? "Callers" : "Callees"} of ${shortest(state.focus)}`;
    const kinds = LEGEND.filter(([kind]) => hasKind(kind));
    legend.replaceChildren(
      ...(data.diff
        ? [ramp("Less", [-1, -0.01, 0.01, 1].map(changeColour), "More"), make("span", {}, swatch(changeColour(0)), "Within noise")]
        : kinds.map(([kind, label]) => make("span", {}, swatch(kindColour(kind)), label))),
    );
    describeCurrent();
    draw();
    if (hasMoved) surface.reveal(Math.max(0, zoomed().depth - 2) * ROW, (zoomed().depth + 6) * ROW);
  },
};
