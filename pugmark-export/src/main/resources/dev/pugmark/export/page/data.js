// The data that Java put into the page: JSON, and long columns of numbers that are compressed.
import { byId } from "./dom.js";

/** @typedef {{count: number, value: number} | {count: number, at: number, steps: boolean}} Column */
/** @typedef {"native" | "kernel" | "jit" | "inlined" | "interpreted" | "unnamed" | "incomplete" | "thread"} Kind */
/** @typedef {{event: number, thread: number, object: string, from: number, to: number, lasts?: boolean}} Series rows that follow one another; if they last, each for its period */
/** @typedef {[offset: number, text: string, file: number, line: number, target: number, arrows: string]} Instruction */
/** @typedef {{function: number, address: string, instructions?: Instruction[], titles?: string[], cells?: string[][], why?: string}} Listing */
/** @typedef {[stack: number, call: string, waitsOn: string, isLent: boolean, wakersStack: number]} Story */
/** @typedef {{lane: number, time: number, position: number, text: string}} Gap */
/**
 * @typedef {object} Judgement
 * @property {string} verdict
 * @property {string[]} doubts the findings that could change a conclusion, largest first and in brief
 * @property {string[]} remarks those in full, and then the small ones
 */
/**
 * @typedef {object} Data
 * @property {"viewer" | "flamegraph" | "diff"} kind
 * @property {string} title
 * @property {string[]} facts
 * @property {Judgement} judgement
 * @property {Judgement | null} ofDurations for waiting and wall time, where a page has them beside the samples
 * @property {string[]} checks what is known to be right
 * @property {string[]} [embedded]
 * @property {string} [whyEmpty]
 * @property {"samples" | "period"} weight
 * @property {{name: string, isTime: boolean, isExact: boolean, isDuration?: boolean, resolution?: number}[]} events a duration is waiting or wall time
 * @property {number} [firstEvent]
 * @property {{pid: number, tid: number, name: string, program: string}[]} [threads]
 * @property {[name: string, binary: string, kind: Kind, shorter: string[]][]} functions
 * @property {Column} siteFunction a site is one place in one function
 * @property {Column} siteExecution an index in EXECUTIONS
 * @property {Column} nodeDepth the nodes of the tree of stacks, each before its children
 * @property {Column} nodeSite
 * @property {Series[]} series
 * @property {Record<"node" | "samples" | "period", Column> & {time?: Column, part?: Column, virtual?: Column[], physical?: Column[]}} rows
 * @property {{origin: string, duration: number, unit: number, resolution: number,
 *   states: Record<"thread" | "gap" | "duration" | "kind" | "running" | "note" | "waker" | "story", Column> &
 *   {notes: string[], hasWakeUps: boolean, stories: Story[], stacks: number[][]}}} [time] in nanoseconds
 * @property {Record<"file" | "line" | "listing" | "place", Column> &
 *   {files: string[], sources: Record<number, Record<number, string>>, listings: Listing[]}} [code] columns by site
 * @property {Record<"lane" | "depth" | "function" | "note" | "start" | "duration" | "position" | "instructions" | "firstPart" | "parts", Column> &
 *   {hasTimes: boolean, axis: string, fewestToSelect: number, lanes: number[], notes: string[], gaps: Gap[]} | null} [calls]
 * @property {{isAbsolute: boolean, sigmas: number, sizes: (number | null)[]}} [diff]
 */

/** @type {Data} */
export const data = JSON.parse(byId("data").textContent ?? "");

async function unpack() {
  const text = atob(byId("columns").textContent ?? "");
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

const bytes = await unpack();

/** @param {Column} column */
export function numbers(column) {
  const values = new Float64Array(column.count);
  return "value" in column ? values.fill(column.value) : readVarints(values, column.at, column.steps);
}

/** @param {Float64Array} values @param {number} start @param {boolean} isSteps whether each is added to the one before */
function readVarints(values, start, isSteps) {
  for (let i = 0, at = start, value = 0; i < values.length; i++) {
    let byte = bytes[at++];
    const isNegative = byte & 1;
    let size = (byte & 0x7f) >> 1;
    for (let scale = 64; byte > 0x7f; scale *= 128) {
      byte = bytes[at++];
      size += (byte & 0x7f) * scale;
    }
    value = (isSteps ? value : 0) + (isNegative ? -size - 1 : size);
    values[i] = value;
  }
  return values;
}

/** @param {Column} column */
export function indexes(column) {
  return new Int32Array(numbers(column));
}

/** @template T @param {() => T} compute @returns {() => T} */
export function once(compute) {
  return remember(() => [], compute);
}

/** Computes anew only when the key changes. @template T @param {() => unknown} key @param {() => T} compute @returns {() => T} */
export function remember(key, compute) {
  /** @type {{key: string, value: T} | undefined} */
  let last;
  return () => {
    const now = JSON.stringify(key());
    if (last?.key !== now) last = { key: now, value: compute() };
    return last.value;
  };
}

/** The first index in a range for which a test that is false and then true holds. @param {number} from @param {number} to @param {(index: number) => boolean} test */
export function firstWhere(from, to, test) {
  let low = from;
  for (let high = to; low < high; ) {
    const middle = (low + high) >>> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

export const functions = data.functions.map(([name, binary, kind, shorter]) => ({ name, binary, kind, shorter }));
export const threads = data.threads ?? [];
export const duration = data.time?.duration ?? 0;

function readNodes() {
  const depth = indexes(data.nodeDepth);
  const site = indexes(data.nodeSite);
  const functionOfSite = indexes(data.siteFunction);
  const count = depth.length;
  const parent = new Int32Array(count);
  /** The node after its last descendant. */
  const end = new Int32Array(count).fill(count);
  const fn = new Int32Array(count);
  /** @type {number[]} */
  const path = [];
  for (let node = 0; node < count; node++) {
    while (path.length > depth[node]) end[/** @type {number} */ (path.pop())] = node;
    parent[node] = path.length > 0 ? path[path.length - 1] : -1;
    path.push(node);
    fn[node] = functionOfSite[site[node]];
  }
  return { count, parent, end, site, fn };
}

export const nodes = readNodes();

/** How a Java method ran at a site. It is one function, whichever way that was. */
const EXECUTIONS = ["", "compiled", "inlined", "interpreted"];
const executionOfSite = indexes(data.siteExecution);

/** Empty for other code. @param {number} node */
export function executionOf(node) {
  return EXECUTIONS[executionOfSite[nodes.site[node]]] ?? "";
}

/** Whether any frame is of a kind, or is a method that ran so. @param {Kind} kind */
export function hasKind(kind) {
  return functions.some((fn) => fn.kind === kind) || executionOfSite.some((index) => EXECUTIONS[index] === kind);
}

export const rows = {
  node: indexes(data.rows.node),
  samples: numbers(data.rows.samples),
  period: numbers(data.rows.period),
  time: data.rows.time && data.time ? scaled(numbers(data.rows.time), data.time.unit) : new Float64Array(data.rows.node.count),
};

/** @param {Float64Array} values @param {number} factor */
function scaled(values, factor) {
  for (let i = 0; i < values.length; i++) values[i] *= factor;
  return values;
}

export const nodeOfRow = rows.node;

/** The part of a trace in which each row's instructions were counted; 0 for other rows. */
export const partOfRow = once(() => (data.rows.part ? indexes(data.rows.part) : new Int32Array(data.rows.node.count)));

/** A trace's calls, by lane, depth and time. */
export const calls = once(() => {
  const trace = /** @type {NonNullable<typeof data.calls>} */ (data.calls);
  return {
    lane: indexes(trace.lane), depth: indexes(trace.depth), fn: indexes(trace.function), note: indexes(trace.note),
    start: numbers(trace.start), duration: numbers(trace.duration), position: numbers(trace.position), instructions: numbers(trace.instructions),
    firstPart: indexes(trace.firstPart), parts: indexes(trace.parts),
  };
});

/** Orders addresses as if they had no sign: the kernel's come last. @param {number} one @param {number} other */
export function byAddress(one, other) {
  return Number(one < 0) - Number(other < 0) || one - other;
}

/** Signed, which keeps the kernel's addresses exact too; 0 where a row has none. @param {Column[] | undefined} halves */
function readAddresses(halves) {
  if (!halves || halves.every((half) => "value" in half && half.value === 0)) return null;
  const low = numbers(halves[1]);
  return numbers(halves[0]).map((high, row) => high * 2 ** 32 + low[row]);
}

export const addresses = { virtual: readAddresses(data.rows.virtual), physical: readAddresses(data.rows.physical) };
