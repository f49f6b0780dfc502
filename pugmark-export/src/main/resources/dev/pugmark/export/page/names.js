// Functions' names in the room that there is. Java gives each name's shorter forms, so they are those of the terminal.
import { functions } from "./data.js";
import { make } from "./dom.js";

const pen = /** @type {CanvasRenderingContext2D} */ (make("canvas").getContext("2d"));
/** No letter is narrower, so longer texts need not be measured. */
const NARROWEST = 3;

/** The longest form that fits; if none does, a part of the shortest. @param {number} fn @param {number} room in pixels @param {string} font */
export function fitted(fn, room, font = "13px system-ui, sans-serif") {
  if (pen.font !== font) pen.font = font;
  const { name, shorter } = functions[fn];
  const fits = (/** @type {string} */ text) => text.length * NARROWEST <= room && pen.measureText(text).width <= room;
  const whole = fits(name) ? name : shorter.find(fits);
  if (whole !== undefined) return whole;
  const shortest = shorter.at(-1) ?? name;
  // A method's own name says more from its start than from its end. The end of an unnamed function is its address.
  const own = /^[\w$].*(?:::|\.)(?!cold$)([A-Za-z_~<][^.:]*)$/.exec(shortest)?.[1];
  const keepsStart = own === undefined ? !shortest.includes("+0x") : !fits(`…${own}`);
  const text = keepsStart ? (own ?? shortest) : shortest;
  if (fits(text)) return text;
  const cut = (/** @type {number} */ length) => (keepsStart ? `${text.slice(0, length)}…` : `…${text.slice(-length)}`);
  let length = Math.max(1, Math.min(text.length - 1, Math.ceil((text.length * room) / pen.measureText(text).width)));
  while (length > 1 && !fits(cut(length))) length--;
  return cut(length);
}

/** For a sentence or a filter. @param {number} fn */
export function shortest(fn) {
  return fitted(fn, 260);
}

/** For the line at the bottom of a view. A click unfolds a name that is shortened. @param {number} fn */
export function nameInStatus(fn) {
  const { name } = functions[fn];
  const text = fitted(fn, Math.max(180, innerWidth - 760));
  if (text === name) return make("b", {}, name);
  const element = make("b", { class: "folded", title: name, role: "button", tabindex: "0" }, text);
  const unfold = () => element.replaceWith(make("b", { class: "whole" }, name));
  element.addEventListener("click", unfold);
  element.addEventListener("keydown", ({ key }) => key === "Enter" && unfold());
  return element;
}
