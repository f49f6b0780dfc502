// Adds up the samples that the filters let through.
import { addresses, byAddress, calls, data, executionOf, firstWhere, functions, nodes, once, partOfRow, remember, rows } from "./data.js";
import { groups } from "./groups.js";
import { state } from "./state.js";
import { stacksInZoom } from "./zoom.js";

/** @typedef {import("./data.js").Series} Series */
/** @typedef {ReturnType<typeof sumsOf>} Sums */

export function weights() {
  return state.weight === "samples" && !data.events[state.event]?.isDuration ? rows.samples : rows.period;
}

/** The chosen space of data addresses, or else the one that was recorded. */
export function chosenSpace() {
  return addresses.physical && (state.space === "physical" || !addresses.virtual) ? "physical" : "virtual";
}

/** Empty for all. */
export const chosenThreads = remember(() => state.threads, () => new Set(state.threads.flatMap((id) => groups[id].threads)));

/** Whether a row is in the selected addresses and the selected call; null where neither is. @returns {((row: number) => boolean) | null} */
export function rowTest() {
  /** @type {((row: number) => boolean)[]} */
  const tests = [];
  for (const space of /** @type {const} */ (["virtual", "physical"])) {
    const [places, [low, high]] = [addresses[space], state[space]];
    // An end of 0 is that of the whole space.
    if (places && state[space].length) tests.push((row) => places[row] !== 0 && byAddress(places[row], low) >= 0 && (high === 0 || byAddress(places[row], high) < 0));
  }
  if (state.within >= 0) {
    const [part, first, count] = [partOfRow(), calls().firstPart[state.within], calls().parts[state.within]];
    tests.push((row) => part[row] >= first && part[row] < first + count);
  }
  return tests.length ? (row) => tests.every((test) => test(row)) : null;
}

/** The series of an event in the chosen threads. @param {number} event */
export function chosenSeries(event = state.event) {
  const chosen = chosenThreads();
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

export const zoomKey = () => (state.zoom.length ? [state.zoom, state.focus, state.invert, state.inlined, state.merge] : []);

/** For each node, whether the flame graph's zoom leaves its stack; null with no zoom. */
export const zoomedStacks = remember(zoomKey, () => (state.zoom.length ? stacksInZoom(shown()) : null));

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
  const passes = rowTest();
  const nodeOf = rows.node;
  for (let row = first; row < end; row++) {
    if (passes === null || passes(row)) sums[nodeOf[row]] += values[row];
  }
}

/** Adds each node's value to that of another, from the leaves up. @param {Float64Array} sums @param {Int32Array} targets -1 for none */
export function addUpwards(sums, targets) {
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

/** In a comparison the whole stays, since changes and their noise are parts of it. @param {Sums} sums @returns {Sums} */
function inZoom(sums) {
  const inside = zoomedStacks();
  if (!inside) return sums;
  const [self, samples] = [kept(sums.self, inside), kept(sums.samples, inside)];
  // The flame graph needs no totals of these, and its zoom must be quick.
  const total = once(() => addUpwards(self.slice(), nodes.parent));
  return { self, samples, get total() { return total(); }, whole: data.diff ? sums.whole : sumOf(self), sampleCount: sumOf(samples) };
}

/** @param {Float64Array} values @param {Uint8Array} marks */
function kept(values, marks) {
  const result = new Float64Array(values.length);
  for (let i = 0; i < values.length; i++) if (marks[i]) result[i] = values[i];
  return result;
}

/** All that {@link unzoomed} depends on. */
export function filterKey() {
  return [state.event, state.weight, state.range, state.threads, state.virtual, state.physical, state.within, state.inlined, state.merge];
}

/** All that {@link selected} depends on. */
export function selectionKey() {
  return [filterKey(), zoomKey()];
}

/** What the flame graph zooms in. `before` is the first profile of a comparison. */
export const unzoomed = remember(filterKey, () => ({ after: sumsOf(data.diff ? 1 : state.event), before: data.diff ? sumsOf(0) : null }));

/** In a comparison, the second profile. */
export const selected = remember(selectionKey, () => inZoom(unzoomed().after));

/** The first profile of a comparison. */
export const baseline = remember(selectionKey, () => {
  const { before } = unzoomed();
  return before && inZoom(before);
});

/** For each function, whether the search finds its name or its binary; null with no search. The text is a pattern only if no name holds it as it stands. */
export const matches = remember(
  () => state.search,
  () => {
    if (!state.search) return null;
    const ignoresCase = state.search === state.search.toLowerCase();
    const where = (/** @type {(text: string) => boolean} */ finds) => Uint8Array.from(functions, ({ name, binary }) => Number(finds(name) || (binary !== "" && finds(binary))));
    // As a pattern, a name such as "[libc.so.6+0x29d90]" or "operator||" would find nearly everything.
    const asText = where((text) => (ignoresCase ? text.toLowerCase() : text).includes(state.search));
    if (asText.includes(1)) return asText;
    try {
      const pattern = new RegExp(state.search, ignoresCase ? "i" : "");
      return where((text) => pattern.test(text));
    } catch {
      // As "operator(" is no pattern, but a fine thing to look for.
      return asText;
    }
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

export const markKey = () => [state.search, state.inlined, state.merge, zoomKey()];

/** For each node, whether both the search and the zoom leave its stack; null with neither. */
export const markedStacks = remember(markKey, () => {
  const [found, inside] = [matchedStacks(), zoomedStacks()];
  return found && inside ? found.map((mark, node) => mark & inside[node]) : (found ?? inside);
});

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

/** Whether the search leaves a function. @param {number} fn */
export function isFound(fn) {
  return (matches()?.[fn] ?? 1) === 1;
}

/** The changes that choose a function. A search that would hide it ends. @param {number} fn */
export function choosing(fn) {
  return { function: fn, search: isFound(fn) ? state.search : "" };
}

/** The function that the user chose if the filters and the search leave it, or else the hottest that they leave; -1 if there is none. */
export function currentFunction() {
  if (byFunction().has(state.function) && isFound(state.function)) return state.function;
  /** @type {Tally | undefined} */
  let best;
  for (const entry of byFunction().values()) {
    if (isFound(entry.key) && (!best || entry.self > best.self || (entry.self === best.self && entry.total > best.total))) best = entry;
  }
  return best?.key ?? -1;
}
