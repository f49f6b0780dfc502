// Draws the flame graph. Names are untrusted: they only ever go to the canvas and to textContent.

/** @typedef {{name: string, binary: string, kind: string, matches: boolean}} Box */
/** @typedef {{box: Box, parent: Frame | null, children: Frame[], depth: number, start: number, total: number}} Frame */
/**
 * @typedef {object} Data
 * @property {string} title
 * @property {string} quality
 * @property {string} unit
 * @property {string[]} remarks
 * @property {[string, string, string][]} boxes name, binary and kind
 * @property {number[]} nodes depth, box and total of each frame, parents first
 */

const ROW = 18;
/** Hue and saturation. @type {Record<string, [number, number]>} */
const COLOURS = {
  native: [22, 88], kernel: [48, 85], jit: [125, 52], inlined: [190, 58],
  unnamed: [0, 0], incomplete: [345, 75], thread: [225, 45],
};

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${id}`);
  return found;
}

/** @type {Data} */
const data = JSON.parse(element("data", HTMLElement).textContent ?? "");
const boxes = data.boxes.map(([name, binary, kind]) => ({ name, binary, kind, matches: false }));
const canvas = element("graph", HTMLCanvasElement);
const scroller = element("scroller", HTMLElement);
const search = element("search", HTMLInputElement);
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** @param {Box} box @param {Frame | null} parent @returns {Frame} */
function newFrame(box, parent) {
  /** @type {Frame} */
  const frame = { box, parent, children: [], depth: parent ? parent.depth + 1 : 0, start: 0, total: 0 };
  parent?.children.push(frame);
  return frame;
}

const newRoot = () => newFrame({ name: "all", binary: "", kind: "thread", matches: false }, null);

/** Visits parents first, and a frame's children only if `visit` says so. @param {Frame} top @param {(frame: Frame) => boolean} visit */
function walk(top, visit) {
  const pending = [top];
  for (let frame = pending.pop(); frame; frame = pending.pop()) {
    if (visit(frame)) for (const child of frame.children) pending.push(child);
  }
}

/** @param {Frame} top */
function layOut(top) {
  top.total = top.children.reduce((sum, child) => sum + child.total, 0);
  walk(top, (frame) => {
    let start = frame.start;
    for (const child of frame.children) {
      child.start = start;
      start += child.total;
    }
    return true;
  });
  return top;
}

/** @param {Frame} frame */
const selfOf = (frame) => frame.children.reduce((rest, child) => rest - child.total, frame.total);

function callersFirst() {
  const path = [newRoot()];
  for (let i = 0; i < data.nodes.length; i += 3) {
    const frame = newFrame(boxes[data.nodes[i + 1]], path[data.nodes[i]]);
    frame.total = data.nodes[i + 2];
    path[frame.depth] = frame;
  }
  return layOut(path[0]);
}

/** @param {Frame} top */
function leavesFirst(top) {
  const reversed = newRoot();
  /** @type {Map<Box, Frame>} */
  const leaves = new Map();
  walk(top, (leaf) => {
    const self = selfOf(leaf);
    let at = reversed;
    for (let frame = leaf; self > 0 && frame.parent; frame = frame.parent) {
      const box = frame.box;
      at = (at === reversed ? leaves.get(box) : at.children.find((child) => child.box === box)) ?? newFrame(box, at);
      if (at.depth === 1) leaves.set(box, at);
      at.total += self;
    }
    return true;
  });
  walk(reversed, (frame) => frame.children.sort((a, b) => b.total - a.total).length > 0);
  return layOut(reversed);
}

const forward = callersFirst();
/** @type {Frame | undefined} */
let backward;
let root = forward;
let zoomed = root;
let selected = root;

/** @param {Box} box */
function colourOf(box) {
  if (box.matches) return "hsl(295 85% 72%)";
  let hash = 0;
  for (let i = 0; i < Math.min(box.name.length, 24); i++) hash = (hash * 31 + box.name.charCodeAt(i)) % 997;
  const [hue, saturation] = COLOURS[box.kind];
  return `hsl(${hue + (hash % 13) - 6} ${saturation}% ${66 + (hash % 11)}%)`;
}

/** @param {Frame} frame @param {number} left @param {number} width */
function drawFrame(frame, left, width) {
  const top = frame.depth * ROW - scroller.scrollTop;
  if (top < -ROW || top > scroller.clientHeight) return;
  pen.fillStyle = colourOf(frame.box);
  pen.fillRect(left, top, Math.max(width - 1, 0.5), ROW - 1);
  const room = Math.floor((width - 6) / pen.measureText("m").width);
  if (room >= 3) {
    const name = frame.box.name;
    pen.fillStyle = "#111";
    pen.fillText(name.length > room ? `${name.slice(0, room - 1)}…` : name, left + 3, top + 13);
  }
  if (frame === selected) pen.strokeRect(left + 0.5, top + 0.5, width - 2, ROW - 2);
}

function draw() {
  const width = scroller.clientWidth;
  canvas.width = width * devicePixelRatio;
  canvas.height = scroller.clientHeight * devicePixelRatio;
  canvas.style.width = `${width}px`;
  canvas.style.height = `${scroller.clientHeight}px`;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px ui-monospace, monospace";
  pen.globalAlpha = 0.55;
  for (let frame = zoomed.parent; frame; frame = frame.parent) drawFrame(frame, 0, width);
  pen.globalAlpha = 1;
  const scale = width / (zoomed.total || 1);
  let deepest = 0;
  walk(zoomed, (frame) => {
    if (frame.total * scale < 0.3) return false;
    deepest = Math.max(deepest, frame.depth);
    drawFrame(frame, (frame.start - zoomed.start) * scale, frame.total * scale);
    return true;
  });
  element("extent", HTMLElement).style.height = `${(deepest + 1) * ROW}px`;
}

/** @param {number} weight */
const amount = (weight) => `${weight.toLocaleString("en")} ${data.unit} (${((100 * weight) / (root.total || 1)).toFixed(2)}%)`;

/** @param {Frame} frame */
function select(frame) {
  selected = frame;
  const { name, binary, kind } = frame.box;
  const where = [binary, kind === "inlined" ? kind : ""].filter(Boolean).join(", ");
  element("status", HTMLElement).textContent = `${amount(frame.total)}, self ${amount(selfOf(frame))}: ${name}${where && ` (${where})`}`;
  draw();
}

/** @param {Frame} frame */
function zoom(frame) {
  zoomed = frame;
  select(frame);
}

/** @param {MouseEvent} event */
function frameUnder(event) {
  const depth = Math.floor((event.offsetY + scroller.scrollTop) / ROW);
  const position = zoomed.start + (event.offsetX / scroller.clientWidth) * zoomed.total;
  /** @type {Frame | undefined} */
  let frame = root;
  while (frame && frame.depth < depth) {
    frame = frame.children.find((child) => position >= child.start && position < child.start + child.total);
  }
  return frame;
}

/** The text as a regular expression, or as it stands if it is none. @param {string} text @returns {(name: string) => boolean} */
function matcher(text) {
  try {
    const pattern = new RegExp(text);
    return (name) => name.includes(text) || pattern.test(name);
  } catch {
    return (name) => name.includes(text);
  }
}

function highlight() {
  const matches = matcher(search.value);
  for (const box of boxes) box.matches = search.value !== "" && matches(box.name);
  let matched = 0;
  walk(root, (frame) => {
    if (frame.box.matches) matched += frame.total;
    return !frame.box.matches;
  });
  element("matched", HTMLElement).textContent = search.value && amount(matched);
  draw();
}

/** @param {string} key */
function neighbour(key) {
  const siblings = selected === zoomed ? [selected] : (selected.parent?.children ?? []);
  const widest = selected.children.reduce((best, child) => (child.total > best.total ? child : best), selected.children[0]);
  const index = siblings.indexOf(selected);
  return { ArrowUp: selected.parent, ArrowDown: widest, ArrowLeft: siblings[index - 1], ArrowRight: siblings[index + 1] }[key];
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.key === "Escape") {
    canvas.focus();
    zoom(root);
  } else if (event.target !== search && event.key === "/") {
    event.preventDefault();
    search.focus();
  } else if (event.target === canvas) {
    const next = event.key === "Enter" ? selected : neighbour(event.key);
    if (!next) return;
    event.preventDefault();
    scroller.scrollTop = Math.min(next.depth * ROW, Math.max(scroller.scrollTop, (next.depth + 1) * ROW - scroller.clientHeight));
    (event.key === "Enter" || next.depth < zoomed.depth ? zoom : select)(next);
  }
}

/** @param {HTMLElement} parent @param {string} tag @param {string} text */
function append(parent, tag, text) {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  return child;
}

document.title = element("title", HTMLElement).textContent = data.title;
element("quality", HTMLElement).textContent = data.quality;
for (const remark of data.remarks.length > 0 ? data.remarks : ["Nothing is known to be missing."]) {
  append(element("remarks", HTMLElement), "li", remark);
}
for (const [kind, [hue, saturation]] of Object.entries(COLOURS)) {
  if (boxes.some((box) => box.kind === kind)) {
    append(element("legend", HTMLElement), "span", kind).style.background = `hsl(${hue} ${saturation}% 71%)`;
  }
}
canvas.addEventListener("mousemove", (event) => {
  const frame = frameUnder(event);
  if (frame && frame !== selected) select(frame);
});
canvas.addEventListener("click", (event) => zoom(frameUnder(event) ?? zoomed));
element("reset", HTMLElement).addEventListener("click", () => zoom(root));
element("reverse", HTMLElement).addEventListener("click", () => {
  root = root === forward ? (backward ??= leavesFirst(forward)) : forward;
  element("reverse", HTMLElement).setAttribute("aria-pressed", String(root !== forward));
  zoom(root);
});
search.addEventListener("input", highlight);
scroller.addEventListener("scroll", draw);
document.addEventListener("keydown", onKey);
new ResizeObserver(draw).observe(scroller);
canvas.focus();
zoom(root);
