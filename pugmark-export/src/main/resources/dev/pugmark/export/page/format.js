// Numbers as text.
import { data, functions } from "./data.js";
import { groups } from "./groups.js";
import { state } from "./state.js";

const GROUPED = new Intl.NumberFormat("en");

/** @param {number} value */
export function integer(value) {
  return GROUPED.format(value);
}

/** @param {number} value @param {string} noun */
export function count(value, noun) {
  return `${integer(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** Halves round to even, as in a report. @param {number} part @param {number} whole */
export function percent(part, whole) {
  const hundredths = whole ? (10000 * part) / whole : 0;
  const rounded = hundredths % 1 === 0.5 ? 2 * Math.round(hundredths / 2) : Math.round(hundredths);
  return `${(rounded / 100).toFixed(2)}%`;
}

/** With a `step`, as many digits as tell its multiples apart; else about four. @param {number} nanoseconds @param {number} [step] @param {number} [largest] */
export function time(nanoseconds, step, largest = nanoseconds) {
  const power = Math.max(0, Math.min(3, Math.floor(Math.log10(Math.max(1, Math.abs(largest))) / 3)));
  const unit = 1000 ** power;
  const digits = Math.ceil(-Math.log10(Math.max(1, step ?? Math.abs(nanoseconds) / 200) / unit) - 1e-9);
  return `${(nanoseconds / unit).toFixed(Math.max(0, digits))} ${["ns", "µs", "ms", "s"][power]}`;
}

/** @param {number} size */
export function bytes(size) {
  const power = Math.min(5, Math.floor(Math.log2(Math.max(1, size)) / 10));
  return `${Number((size / 1024 ** power).toPrecision(3))} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power]}`;
}

/** @param {number} signed */
export function address(signed) {
  return `0x${BigInt.asUintN(64, BigInt(Math.floor(signed))).toString(16)}`;
}

/** What one sample of the chosen event is called. */
export function sampleNoun() {
  return data.events[state.event]?.isExact ? "instruction" : "sample";
}

/** A weight in its unit. @param {number} weight */
export function amount(weight) {
  const event = data.events[state.event];
  if (event?.isDuration) return time(weight);
  if (state.weight === "samples" || event?.isExact) return count(weight, sampleNoun());
  return event?.isTime ? time(weight) : count(weight, "event");
}

/** @param {number} weight @param {number} whole */
export function share(weight, whole) {
  return `${percent(weight, whole)} · ${amount(weight)}`;
}

/** @param {number} id of a thread, a process or a program */
export function threadName(id) {
  return groups[id].label;
}

/** Its binary, and its kind where that is not the usual one. @param {number} fn */
export function whereIs(fn) {
  const { binary, kind } = functions[fn];
  return [binary.replace(/^\[(.*)]$/, "$1"), kind === "inlined" ? kind : kind === "jit" ? "JIT" : ""].filter(Boolean).join(", ");
}
