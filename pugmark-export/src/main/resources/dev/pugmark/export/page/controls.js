// Buttons that show and change a part of the state.
import { hasKind } from "./data.js";
import { button, make } from "./dom.js";
import { go, onChange, state } from "./state.js";

/** @typedef {import("./state.js").State} State */

/** @param {"invert" | "inlined" | "merge"} key */
export function flip(key) {
  go({ [key]: !state[key], zoom: [], frame: [] });
}

/** @param {"invert" | "inlined" | "merge"} key @param {string} label @param {string} title */
export function toggle(key, label, title) {
  const element = button(label, title, () => flip(key));
  onChange(() => element.setAttribute("aria-pressed", String(state[key])));
  return element;
}

export function inlinedToggle() {
  const element = toggle("inlined", "Inlined", "Show inlined functions as frames of their own (L)");
  element.hidden = !hasKind("inlined");
  return element;
}

/**
 * One button for each value.
 *
 * @param {"weight" | "space" | "axis" | "widths"} key
 * @param {[value: string, label: string, title: string][]} options
 * @param {Partial<State>} alsoSet
 */
export function choice(key, options, alsoSet = {}) {
  const buttons = options.map(([value, label, title]) => button(label, title, () => go({ [key]: value, ...alsoSet })));
  onChange(() => buttons.forEach((element, i) => element.setAttribute("aria-pressed", String(state[key] === options[i][0]))));
  return make("span", { class: "group", role: "group", "aria-label": key }, ...buttons);
}
