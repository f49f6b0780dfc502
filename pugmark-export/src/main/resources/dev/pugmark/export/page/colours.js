// The colours of the canvases, in the light and the dark theme.
import { functions, remember } from "./data.js";
import { state } from "./state.js";

/** @typedef {import("./data.js").Kind} Kind */

/** Hue and saturation. @type {Record<Kind, [number, number]>} */
const TINTS = { native: [29, 92], kernel: [217, 78], jit: [128, 48], inlined: [51, 78], interpreted: [178, 52], unnamed: [220, 7], incomplete: [352, 78], thread: [220, 20] };
const MATCH_HUE = 290;
export const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

export function isDark() {
  return state.theme ? state.theme === "dark" : systemIsDark.matches;
}

/** The style sheet's colours. */
export const theme = remember(isDark, () => {
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
  const style = getComputedStyle(document.documentElement);
  const colour = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`);
  return {
    page: colour("page"), panel: colour("panel"), line: colour("line"), text: colour("text"),
    dim: colour("dim"), accent: colour("accent"), chosen: colour("chosen"), worse: colour("worse"),
  };
});

/** A fill that text can be read on. @param {number} hue @param {number} saturation @param {number} shade from -1 to 1 */
function fill(hue, saturation, shade) {
  return isDark() ? `hsl(${hue} ${saturation * 0.74}% ${(saturation < 30 ? 33 : 62) + 3.5 * shade}%)` : `hsl(${hue} ${saturation}% ${75 + 4.5 * shade}%)`;
}

/** @type {Map<string, string>} */
const inks = new Map();

/** The colour of text on one of these fills. @param {string} colour */
export function inkOn(colour) {
  const ink = inks.get(colour) ?? (parseFloat(colour.slice(colour.lastIndexOf(" "))) > 50 ? "#16191e" : "#e8ebf0");
  inks.set(colour, ink);
  return ink;
}

/** @param {Kind} kind */
export function kindColour(kind) {
  return fill(...TINTS[kind], 0);
}

/** For areas without text. @param {Kind | "match"} kind */
export function strongColour(kind) {
  const [hue, saturation] = kind === "match" ? [MATCH_HUE, 70] : TINTS[kind];
  return `hsl(${hue} ${saturation * (isDark() ? 0.8 : 1)}% ${isDark() ? 52 : 61}%)`;
}

const fills = remember(isDark, () => /** @type {(string | undefined)[]} */ (new Array(functions.length)));

/** Gives each function its kind's colour, varied by its name so that neighbours differ. @param {Uint8Array | null} matches */
export function functionColours(matches) {
  const known = fills();
  const [found, other] = [fill(MATCH_HUE, 85, 0), fill(220, 8, isDark() ? -3 : 3)];
  return (/** @type {number} */ fn, execution = "") => {
    if (matches) return matches[fn] ? found : other;
    if (execution === "inlined" || execution === "interpreted") return variedColour(functions[fn].name, execution);
    return (known[fn] ??= variedColour(functions[fn].name, functions[fn].kind));
  };
}

/** @param {string} name @param {Kind} kind */
function variedColour(name, kind) {
  let hash = 0;
  for (let i = 0; i < Math.min(name.length, 64); i++) hash = (hash * 31 + name.charCodeAt(i)) % 9973;
  const [hue, saturation] = TINTS[kind];
  return fill(hue + (hash % 11) - 6, saturation, (hash % 11) / 5 - 1);
}

/** Red for more, blue for less. @param {number} strength from -1 to 1; 0 is within noise */
export function changeColour(strength) {
  const size = Math.abs(strength);
  if (size === 0) return fill(220, 8, isDark() ? -2 : 2.5);
  const hue = strength > 0 ? 6 : 215;
  return isDark() ? `hsl(${hue} ${28 + 42 * size}% ${30 + 13 * size}%)` : `hsl(${hue} 90% ${89 - 23 * size}%)`;
}

/** @param {number} heat from 0 to 1 */
export function heatColour(heat) {
  return isDark() ? `hsl(${(265 + 145 * heat) % 360} ${55 + 45 * heat}% ${42 + 26 * heat}%)` : `hsl(${(402 - 92 * heat) % 360} ${95 - 20 * heat}% ${68 - 42 * heat}%)`;
}
