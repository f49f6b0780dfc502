// Adds up the samples that the filters let through.
import { addresses, data, executionOf, firstWhere, functions, nodes, remember, rows } from "./data.js";
import { state } from "./state.js";

/** @typedef {import("./data.js").Series} Series */
/** @typedef {ReturnType<typeof sumsOf>} Sums */

export function weights() {
  return state.weight === "samples" && !data.events[state.event]?.isDuration ? rows.samples : rows.period;
}

/** The data addresses of the chosen space, or else of the other. */
export function chosenAddresses() {
  return (state.space === "physical" ? addresses.physical : null) ?? addresses.virtual ?? addresses.physical;
}

/** The series of an event in the chosen threads. @param {number} event */
export function chosenSeries(event = state.event) {
  const chosen = new Set(state.threads);
  return data.series.filter((series) => series.event === event && (chosen.size === 0 || chosen.has(series.thread)));
}

/** The tree without the frames that are hidden: their `fn` is -1, and `owner` is the nearest node that is shown. */
export const shown = remember(
  () => [state.inlined, state.merge],
  () => {
    const hides = functions.map(({ kind }) => (kind === "inlined" && !state.inlined) || (kind === "thread" && state.merge));
    const fn = new Int32Array(nodes.count);
    const owner = new Int32Array(nodes.count);
    const parent = new Int32Array(nodes.count);
    for (let node = 0; node < nodes.count; node++) {
      parent[node] = nodes.parent[node] < 0 ? -1 : owner[nodes.parent[node]];
      fn[node] = hides[nodes.fn[node]] || (!state.inlined && executionOf(node) === "inlined") ? -1 : nodes.fn[node];
      owner[node] = fn[node] < 0 ? parent[node] : node;
    }
    return { fn, owner, parent };
  },
);

/** The first row of a series in a span of time, and the row after the last. @param {Series} series @param {number[]} span */
export function rowsWithin(series, [from, to]) {
  const reaches = (/** @type {number} */ row) => (series.lasts ? rows.time[row] + rows.period[row] > from : rows.time[row] >= from);
  return [firstWhere(series.from, series.to, reaches), firstWhere(series.from, series.to, (row) => rows.time[row] > to)];
}

/** How much of a row that lasts lies in a span of time. @param {number} row @param {number} from @param {number} to */
export function overlap(row, from, to) {
  return Math.max(0, Math.min(to, rows.time[row] + rows.period[row]) - Math.max(from, rows.time[row]));
}

/** The hot loop, apart so that it is soon compiled. @param {Float64Array} sums @param {Float64Array} values @param {number} first @param {number} end */
function addRows(sums, values, first, end) {
  const places = state.addresses.length ? chosenAddresses() : null;
  const [low, high] = state.addresses;
  const nodeOf = rows.node;
  for (let row = first; row < end; row++) {
    if (places === null || (places[row] !== 0 && places[row] >= low && places[row] < high)) sums[nodeOf[row]] += values[row];
  }
}

/** Adds each node's value to that of another, from the leaves up. @param {Float64Array} sums @param {Int32Array} targets -1 for none */
function addUpwards(sums, targets) {
  for (let node = sums.length - 1; node >= 0; node--) if (targets[node] >= 0) sums[targets[node]] += sums[node];
  return sums;
}

/** A column of the chosen rows, by the node that is shown for each. @param {number} event @param {Float64Array} values */
function sumByNode(event, values) {
  const sums = new Float64Array(nodes.count);
  for (const series of chosenSeries(event)) {
    const [first, end] = state.range.length ? rowsWithin(series, state.range) : [series.from, series.to];
    if (series.lasts && state.range.length && values === rows.period) {
      for (let row = first; row < end; row++) sums[rows.node[row]] += overlap(row, state.range[0], state.range[1]);
    } else {
      addRows(sums, values, first, end);
    }
  }
  const { owner } = shown();
  for (let node = 0; !state.inlined && node < sums.length; node++) {
    if (owner[node] === node || owner[node] < 0) continue;
    sums[owner[node]] += sums[node];
    sums[node] = 0;
  }
  return sums;
}

/** @param {Float64Array} values */
export function sumOf(values) {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += values[i];
  return sum;
}

/** By node: its own weight and samples, and its weight with its descendants'. @param {number} event */
function sumsOf(event) {
  const self = sumByNode(event, weights());
  const samples = weights() === rows.samples ? self : sumByNode(event, rows.samples);
  return { self, samples, total: addUpwards(self.slice(), nodes.parent), whole: sumOf(self), sampleCount: sumOf(samples) };
}

/** All that {@link selected} depends on. */
export function selectionKey() {
  return [state.event, state.weight, state.range, state.threads, state.addresses, state.space, state.inlined, state.merge];
}

/** In a comparison, the second profile. */
export const selected = remember(selectionKey, () => sumsOf(data.diff ? 1 : state.event));

/** The first profile of a comparison. */
export const baseline = remember(selectionKey, () => (data.diff ? sumsOf(0) : null));

/** For each function, whether the search finds it; null with no search. The text is tried as it stands, and as a pattern. */
export const matches = remember(
  () => state.search,
  () => {
    if (!state.search) return null;
    const ignoresCase = state.search === state.search.toLowerCase();
    /** @type {RegExp | null} */
    let pattern = null;
    try {
      pattern = new RegExp(state.search, ignoresCase ? "i" : "");
    } catch {
      // As "operator(" is no pattern, but a fine thing to look for.
    }
    return Uint8Array.from(functions, ({ name }) => Number((ignoresCase ? name.toLowerCase() : name).includes(state.search) || Boolean(pattern?.test(name))));
  },
);

/** For each node, whether its stack has a function that the search finds. */
export const matchedStacks = remember(
  () => [state.search, state.inlined, state.merge],
  () => {
    const found = matches();
    if (!found) return null;
    const { fn } = shown();
    const stacks = new Uint8Array(nodes.count);
    for (let node = 0; node < nodes.count; node++) {
      stacks[node] = (fn[node] >= 0 && found[fn[node]]) || (nodes.parent[node] >= 0 ? stacks[nodes.parent[node]] : 0);
    }
    return stacks;
  },
);

/** @typedef {{key: number, self: number, total: number, samples: number, until: number}} Tally */

/**
 * Adds up nodes by a key, such as their function; a key below 0 leaves a node out. A stack counts once in a key's
 * total, however often it has the key, as in recursion.
 *
 * @param {Sums} sums
 * @param {(node: number) => number} keyOf
 */
export function tally(sums, keyOf) {
  /** @type {Map<number, Tally>} */
  const tallies = new Map();
  for (let node = 0; node < nodes.count; node = sums.total[node] === 0 ? nodes.end[node] : node + 1) {
    const key = sums.total[node] === 0 ? -1 : keyOf(node);
    if (key < 0) continue;
    let entry = tallies.get(key);
    if (!entry) tallies.set(key, (entry = { key, self: 0, total: 0, samples: 0, until: 0 }));
    entry.self += sums.self[node];
    entry.samples += sums.samples[node];
    if (node >= entry.until) {
      entry.total += sums.total[node];
      entry.until = nodes.end[node];
    }
  }
  return tallies;
}

/** Threads and the roots of cut stacks are no functions. @param {Sums} sums */
export function tallyFunctions(sums) {
  const { fn } = shown();
  const isCode = functions.map(({ kind }) => kind !== "thread" && kind !== "incomplete");
  return tally(sums, (node) => (fn[node] >= 0 && isCode[fn[node]] ? fn[node] : -1));
}

export const byFunction = remember(selectionKey, () => tallyFunctions(selected()));

/** The function that the user chose, or else the hottest; -1 if there is none. */
export function currentFunction() {
  if (state.function >= 0) return state.function;
  /** @type {Tally | undefined} */
  let best;
  for (const entry of byFunction().values()) if (!best || entry.self > best.self) best = entry;
  return best?.key ?? -1;
}
