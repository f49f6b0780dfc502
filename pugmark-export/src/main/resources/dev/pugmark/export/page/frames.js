// The boxes of a flame graph. A box finds its children only when they are asked for, so a graph costs what is seen of it.
import { executionOf, functions, nodes } from "./data.js";
import { addUpwards, shown } from "./selection.js";

/** @typedef {import("./selection.js").Sums} Sums */
/** @typedef {{after: Sums, before: Sums | null, fn: Int32Array, parent: Int32Array, focus: number, isInverted: boolean}} Source */

export class Frame {
  /** Its weight; in a comparison, in the second profile. */
  total = 0;
  before = 0;
  self = 0;
  /** The nodes that are merged in it. @type {number[]} */
  nodes = [];
  /** In an inverted graph, for each of those the node whose weight it carries. @type {number[]} */
  origins = [];
  /** @type {Frame[] | undefined} */
  #children;
  /** @type {[string, number][] | undefined} */
  #executions;

  /** @param {Source} source @param {number} fn -1 for the root of all @param {Frame | null} parent */
  constructor(source, fn, parent) {
    this.source = source;
    this.fn = fn;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    /** Whether an origin brings its descendants' weight too, as a function's callers do. @type {boolean} */
    this.carriesTotals = parent ? parent.carriesTotals : fn >= 0;
  }

  get name() {
    return this.fn < 0 ? "all" : functions[this.fn].name;
  }

  /** For a Java method, the weight of each way in which it ran, the largest first. */
  get executions() {
    const { after, isInverted } = this.source;
    const weights = isInverted && !this.carriesTotals ? after.self : after.total;
    /** @type {Map<string, number>} */
    const sums = new Map();
    if (!this.#executions && functions[this.fn]?.kind === "jit") {
      this.nodes.forEach((node, i) => {
        const way = executionOf(node);
        if (way) sums.set(way, (sums.get(way) ?? 0) + weights[isInverted ? this.origins[i] : node]);
      });
    }
    return (this.#executions ??= [...sums].sort((one, other) => other[1] - one[1]));
  }

  /** In the order of their names; if inverted, the widest first. @returns {Frame[]} */
  get children() {
    if (!this.#children) {
      /** @type {Map<number, Frame>} */
      const found = new Map();
      const childFor = (/** @type {number} */ node) => {
        const fn = this.source.fn[node];
        let child = found.get(fn);
        if (!child) found.set(fn, (child = new Frame(this.source, fn, this)));
        return child;
      };
      if (this.source.isInverted) this.#findCallers(childFor);
      else this.#findCallees(childFor);
      this.#children = [...found.values()].sort(this.source.isInverted ? byWidth : byName);
    }
    return this.#children;
  }

  /** The functions from the root, which is left out, to this frame. */
  get path() {
    const path = [];
    for (let frame = /** @type {Frame} */ (this); frame.parent; frame = frame.parent) path.push(frame.fn);
    return path.reverse();
  }

  /** As far as the path exists. @param {number[]} path */
  descend(path) {
    let frame = /** @type {Frame} */ (this);
    for (const fn of path) {
      const child = frame.children.find((candidate) => candidate.fn === fn);
      if (!child) break;
      frame = child;
    }
    return frame;
  }

  /** @param {number} node @param {number} origin */
  add(node, origin = node) {
    const { after, before, isInverted } = this.source;
    const column = isInverted && !this.carriesTotals ? "self" : "total";
    this.nodes.push(node);
    if (isInverted) this.origins.push(origin);
    this.total += after[column][origin];
    this.before += before ? before[column][origin] : 0;
    this.self += node === origin ? after.self[node] : 0;
  }

  /** @param {(node: number) => Frame} childFor */
  #findCallees(childFor) {
    const { after, before, fn, focus } = this.source;
    for (const top of this.fn < 0 ? [-1] : this.nodes) {
      for (let node = top + 1, end = top < 0 ? nodes.count : nodes.end[top]; node < end; ) {
        const isEmpty = (after.total[node] === 0 && !before?.total[node]) || (focus >= 0 && fn[node] === focus);
        if (!isEmpty && fn[node] >= 0) childFor(node).add(node);
        node = isEmpty || fn[node] >= 0 ? nodes.end[node] : node + 1;
      }
    }
  }

  /** @param {(node: number) => Frame} childFor */
  #findCallers(childFor) {
    const { after, before, parent } = this.source;
    for (let node = 0; this.fn < 0 && node < nodes.count; node++) {
      if (after.self[node] !== 0 || before?.self[node]) childFor(node).add(node);
    }
    this.nodes.forEach((node, i) => {
      if (parent[node] >= 0) childFor(parent[node]).add(parent[node], this.origins[i]);
    });
  }
}

/** @param {Frame} one @param {Frame} other */
function byName(one, other) {
  const [first, second] = [functions[one.fn].name, functions[other.fn].name];
  return first < second ? -1 : first > second ? 1 : one.fn - other.fn;
}

/** @param {Frame} one @param {Frame} other */
function byWidth(one, other) {
  return other.total - one.total || byName(one, other);
}

/** With each call of a function cut off its callers, so that what a recursive call does counts only for that call. @param {Sums} sums @param {number} focus */
function withCallsApart(sums, focus) {
  const { fn } = shown();
  return { ...sums, total: addUpwards(sums.self.slice(), nodes.parent.map((parent, node) => (fn[node] === focus ? -1 : parent))) };
}

/**
 * The root of all stacks, or of all calls of one function. Each stack counts once, so the children split the root: in
 * recursion the callers are those of the outermost call, and the callees those of the innermost.
 *
 * @param {{after: Sums, before: Sums | null}} sums
 * @param {number} focus the function, or -1
 * @param {boolean} isInverted whether a frame's children are its callers
 */
export function rootFrame({ after, before }, focus, isInverted) {
  const { fn, parent } = shown();
  const sums = focus < 0 || isInverted ? { after, before } : { after: withCallsApart(after, focus), before: before && withCallsApart(before, focus) };
  const root = new Frame({ ...sums, fn, parent, focus, isInverted }, focus, null);
  if (focus < 0) return Object.assign(root, { total: after.whole, before: before?.whole ?? 0 });
  let self = 0;
  for (let node = 0, outerEnd = 0; node < nodes.count; node++) {
    if (fn[node] !== focus || (after.total[node] === 0 && !before?.total[node])) continue;
    self += after.self[node];
    if (!isInverted || node >= outerEnd) root.add(node);
    outerEnd = Math.max(outerEnd, nodes.end[node]);
  }
  return Object.assign(root, { self });
}
