// The stacks that a zoom of the flame graph leaves. It does not depend on the selected samples, so the timeline can show it.
import { nodes } from "./data.js";
import { state } from "./state.js";

/** @typedef {{fn: Int32Array, owner: Int32Array, parent: Int32Array}} Shown */

/** For each node, whether its stack runs through the frame that is zoomed to. @param {Shown} shown */
export function stacksInZoom(shown) {
  return state.invert ? throughCallers(shown) : throughCallees(shown);
}

/** @param {Shown} shown */
function throughCallees({ fn }) {
  const { zoom, focus } = state;
  /** How much of the zoom's path a node's stack has followed; -1 if it has left it, or is not on it yet. */
  const followed = new Int32Array(nodes.count);
  const inside = new Uint8Array(nodes.count);
  for (let node = 0; node < nodes.count; node++) {
    const before = nodes.parent[node] >= 0 ? followed[nodes.parent[node]] : focus < 0 ? 0 : -1;
    if (fn[node] < 0) followed[node] = before;
    else if (fn[node] === focus) followed[node] = 0;
    else followed[node] = before < 0 || before === zoom.length ? before : fn[node] === zoom[before] ? before + 1 : -1;
    inside[node] = Number(followed[node] === zoom.length);
    // Only another call of the focused function can change the answer below here.
    if (focus < 0 && (inside[node] || followed[node] < 0)) {
      if (inside[node]) inside.fill(1, node, nodes.end[node]);
      node = nodes.end[node] - 1;
    }
  }
  return inside;
}

/** @param {Shown} shown */
function throughCallers({ fn, owner, parent }) {
  const { zoom, focus } = state;
  const follows = (/** @type {number} */ first) => {
    let step = 0;
    for (let node = first; node >= 0 && step < zoom.length && fn[node] === zoom[step]; node = parent[node]) step++;
    return Number(step === zoom.length);
  };
  const inside = new Uint8Array(nodes.count);
  for (let node = 0; node < nodes.count; node++) {
    if (focus < 0) {
      inside[node] = follows(owner[node]);
    } else if (fn[node] === focus) {
      inside.fill(follows(parent[node]), node, nodes.end[node]);
      node = nodes.end[node] - 1;
    }
  }
  return inside;
}
