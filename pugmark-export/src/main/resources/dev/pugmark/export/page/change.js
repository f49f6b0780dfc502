// The difference between two profiles. The rule for noise is that of Noise.java.
import { data } from "./data.js";
import { percent } from "./format.js";
import { unzoomed } from "./selection.js";

/** @typedef {{before: number, after: number, change: number, noise: number, exceedsNoise: boolean}} Change parts of a whole */

/** @returns {(weightBefore: number, weightAfter: number) => Change} */
export function comparer() {
  const { isAbsolute = false, sigmas = 0, sizes = [] } = data.diff ?? {};
  const wholeBefore = unzoomed().before?.whole || 1;
  const wholeAfter = unzoomed().after.whole || 1;
  // Exact counts have no size, and no noise.
  const first = 1 / (sizes[0] ?? Infinity);
  const second = (isAbsolute ? wholeAfter / wholeBefore : 1) / (sizes[1] ?? Infinity);
  const margin = (first + second) / 2 + ((sigmas * sigmas - 1) / 6) * Math.abs(first - second);
  return (weightBefore, weightAfter) => {
    const before = weightBefore / wholeBefore;
    const after = weightAfter / (isAbsolute ? wholeBefore : wholeAfter);
    const pooled = first + second === 0 ? 0 : (before * second + after * first) / (first + second);
    const noise = sigmas * Math.sqrt(Math.max(0, pooled * (isAbsolute ? 1 : 1 - pooled)) * (first + second)) + margin;
    return { before, after, change: after - before, noise, exceedsNoise: Math.abs(after - before) > noise };
  };
}

/** @param {number} part */
export function signed(part) {
  const size = percent(Math.abs(part), 1);
  return size === "0.00%" ? size : `${part < 0 ? "−" : "+"}${size}`;
}

/** The style of its text. @param {Change} change */
export function verdict(change) {
  return !change.exceedsNoise ? "dim" : change.change > 0 ? "worse" : "better";
}
