// Elements and the tooltip. Names are untrusted: they only ever become text nodes, or go to a canvas.

/** @typedef {Node | string} Content */

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no ${id}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, string>} attributes
 * @param {Content[]} children
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** @param {string} label @param {string} title @param {() => void} action */
export function button(label, title, action) {
  const element = make("button", { title }, label);
  element.addEventListener("click", action);
  return element;
}

/** @param {string} colour */
export function swatch(colour) {
  const element = make("span", { class: "swatch" });
  element.style.background = colour;
  return element;
}

/** A scale of colours between two labels. @param {string} low @param {string[]} colours @param {string} high */
export function ramp(low, colours, high) {
  const bar = make("span", { class: "ramp" });
  bar.style.background = `linear-gradient(to right, ${colours.join(", ")})`;
  return make("span", {}, low, bar, high);
}

/** Pairs without a value are left out. @param {[string, Content][]} pairs */
export function definitions(pairs) {
  return make("dl", {}, ...pairs.flatMap(([name, value]) => (value ? [make("dt", {}, name), make("dd", {}, value)] : [])));
}

/** @param {MouseEvent} event @param {string} title @param {[string, Content][]} pairs */
export function showTooltip(event, title, pairs) {
  const tooltip = byId("tooltip");
  tooltip.replaceChildren(make("b", {}, title), definitions(pairs));
  tooltip.hidden = false;
  tooltip.style.left = "0";
  const { width, height } = tooltip.getBoundingClientRect();
  const below = event.clientY + 18;
  tooltip.style.left = `${Math.max(4, Math.min(event.clientX + 14, innerWidth - width - 8))}px`;
  tooltip.style.top = `${below + height < innerHeight ? below : Math.max(0, event.clientY - height - 10)}px`;
}

export function hideTooltip() {
  byId("tooltip").hidden = true;
}
