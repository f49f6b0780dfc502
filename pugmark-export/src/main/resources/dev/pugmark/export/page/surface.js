// A canvas that scrolls and follows its size, and what the charts on one have in common.
import { inkOn, theme } from "./colours.js";
import { hideTooltip, make } from "./dom.js";
import { fitted } from "./names.js";

export const FONT = "12px system-ui, sans-serif";
/** How far the pointer may slip in a click. */
const SLIP = 3;

/** @typedef {{x: number, y: number}} Point */

export class Surface {
  width = 0;
  height = 0;
  isDragging = false;

  /** @param {string} id @param {string} label what it shows, and its keys @param {() => void} draw */
  constructor(id, label, draw) {
    this.canvas = make("canvas", { id, tabindex: "0", role: "application", "aria-label": label, width: "0", height: "0" });
    this.extent = make("div", {}, this.canvas);
    this.element = make("div", { class: "surface", tabindex: "-1" }, this.extent);
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.element.addEventListener("scroll", draw);
    this.canvas.addEventListener("pointerleave", hideTooltip);
    const isStale = () => this.element.clientWidth !== this.width || this.element.clientHeight !== this.height;
    new ResizeObserver(() => requestAnimationFrame(() => this.element.clientWidth > 0 && isStale() && draw())).observe(this.element);
  }

  get top() {
    return this.element.scrollTop;
  }

  /** @param {number} contentHeight 0 to fill the room that there is */
  setHeight(contentHeight) {
    this.extent.style.height = `${contentHeight}px`;
  }

  /** Scrolls no more than it takes to show a part of the content. @param {number} from @param {number} to */
  reveal(from, to) {
    this.element.scrollTop = Math.min(from, Math.max(this.top, to - this.height));
  }

  /** Returns the pen, with the canvas empty. */
  clear() {
    const { canvas, pen } = this;
    this.width = this.element.clientWidth;
    this.height = this.element.clientHeight;
    const [across, down] = [this.width, this.height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
    pen.reset();
    canvas.style.width = `${this.width}px`;
    canvas.style.height = `${this.height}px`;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = FONT;
    pen.textBaseline = "middle";
    return pen;
  }

  /** @param {string} colour @param {number} x @param {number} y @param {number} width @param {number} height */
  fill(colour, x, y, width, height) {
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, y, width, height);
  }

  /** Cuts the text to fit. @param {string} text @param {string} colour @param {number} x @param {number} middle @param {number} room */
  label(text, colour, x, middle, room) {
    if (room < 18) return;
    let shown = text.length > room / 3 ? `${text.slice(0, room / 3)}…` : text;
    for (let width; shown.length > 2 && (width = this.pen.measureText(shown).width) > room; ) {
      shown = `${text.slice(0, Math.max(1, Math.min(shown.length - 2, Math.floor((shown.length * room) / width) - 1)))}…`;
    }
    this.pen.fillStyle = colour;
    this.pen.fillText(shown, x, middle);
  }

  /** A frame or a call. @param {number} fn -1 for all @param {string} colour @param {number} x @param {number} y @param {number} width @param {number} height */
  box(fn, colour, x, y, width, height) {
    const left = Math.round(x);
    const pixels = Math.max(1, Math.round(x + width) - left);
    this.fill(colour, left, y, pixels > 3 ? pixels - 1 : pixels, height - 1);
    if (width <= 30) return;
    this.label(fn < 0 ? "all" : fitted(fn, width - 8, FONT), inkOn(colour), left + 4, y + height / 2, width - 8);
  }

  /** @param {number} x @param {number} y @param {number} width @param {number} height */
  outline(x, y, width, height) {
    this.pen.strokeStyle = theme().text;
    this.pen.strokeRect(Math.round(x) + 0.5, y + 0.5, Math.max(1, width - 2), height - 2);
  }

  /**
   * An axis along the top, from `left` to the right edge, with ticks at round numbers.
   *
   * @param {number} left @param {number} height @param {number[]} span
   * @param {(value: number, step: number, largest: number) => string} text
   */
  ruler(left, height, [from, to], text) {
    const { line, dim, page } = theme();
    const rough = ((to - from) * 120) / Math.max(120, this.width - left);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = Math.max(1, power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10));
    this.fill(page, 0, 0, this.width, height);
    for (let tick = Math.ceil(from / step); tick * step <= to && tick - from / step < 100; tick++) {
      const x = Math.round(left + ((tick * step - from) / (to - from)) * (this.width - left));
      this.fill(line, x, 4, 1, height - 4);
      if (x + 50 < this.width) this.label(text(tick * step, step, to), dim, x + 4, height / 2, 116);
    }
    this.fill(line, 0, height - 1, this.width, 1);
  }

  /** @param {MouseEvent} event @returns {Point} */
  pointOf(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }

  /**
   * Tells drags from clicks and from mere movement.
   *
   * @param {object} handlers
   * @param {(point: Point, event: MouseEvent) => void} handlers.hover
   * @param {(point: Point, event: MouseEvent) => void} handlers.click
   * @param {(from: Point, to: Point, isFirst: boolean) => void} [handlers.drag]
   * @param {(from: Point, to: Point) => void} [handlers.drop]
   */
  onPointer({ hover, click, drag, drop }) {
    /** @type {Point | null} */
    let start = null;
    this.canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      start = this.pointOf(event);
      this.canvas.setPointerCapture(event.pointerId);
    });
    this.canvas.addEventListener("pointermove", (event) => {
      const point = this.pointOf(event);
      if (start && drag && (this.isDragging || Math.hypot(point.x - start.x, point.y - start.y) > SLIP)) {
        const isFirst = !this.isDragging;
        this.isDragging = true;
        hideTooltip();
        drag(start, point, isFirst);
      } else {
        hover(point, event);
      }
    });
    const end = (/** @type {PointerEvent} */ event) => {
      const [from, wasDragging] = [start, this.isDragging];
      start = null;
      this.isDragging = false;
      if (from && wasDragging) drop?.(from, this.pointOf(event));
      else if (from && event.type === "pointerup") click(from, event);
    };
    this.canvas.addEventListener("pointerup", end);
    this.canvas.addEventListener("pointercancel", end);
  }
}

/** Runs the action of a key that is pressed in an element. @param {HTMLElement} element @param {Record<string, (event: KeyboardEvent) => void>} actions */
export function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    actions[event.key](event);
  });
}
