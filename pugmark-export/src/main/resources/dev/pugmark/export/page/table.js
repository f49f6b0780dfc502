// A table that has elements only for the rows in sight, so that its length does not matter.
import { make } from "./dom.js";
import { percent } from "./format.js";
import { onKeys } from "./surface.js";

const ROW = 22;
const PADDING = 16;

/**
 * @template R
 * @typedef {object} Column
 * @property {string} title
 * @property {string} width as a grid's track
 * @property {(row: R, cell: HTMLElement, room: number) => void} fill the room is in pixels
 * @property {string} [style] the classes of its cells
 * @property {(row: R) => number | string} [order] numbers are sorted with the largest first
 */

/** @template R */
export class Table {
  /** @type {R[]} */
  rows = [];
  chosen = -1;
  /** Further classes of a row. @type {(row: R) => string} */
  styleOf = () => "";

  /**
   * @param {string} id
   * @param {Column<R>[]} columns
   * @param {{choose?: (row: R) => void, open?: (row: R) => void, sort?: (title: string) => void}} handlers
   */
  constructor(id, columns, handlers) {
    this.columns = columns;
    this.handlers = handlers;
    this.title = make("h2", { hidden: "" });
    this.note = make("p", { hidden: "" });
    this.heads = columns.map((column) => this.#head(column));
    this.window = make("div", { role: "rowgroup" });
    this.body = make("div", { class: "body", tabindex: "0" }, this.window);
    const head = make("div", { class: "head" }, make("div", { class: "row", role: "row" }, ...this.heads));
    this.element = make("div", { id, class: "table", role: "grid", "aria-label": id }, this.title, head, this.note, this.body);
    this.setWidths();
    this.body.addEventListener("scroll", () => this.draw());
    // Choosing replaces the rows, so their clicks would be lost, and the focus with them.
    this.body.addEventListener("mousedown", (event) => {
      const index = Math.floor((event.clientY - this.window.getBoundingClientRect().top) / ROW);
      if (event.button !== 0 || event.target === this.body || index >= this.rows.length) return;
      event.preventDefault();
      this.body.focus();
      if (event.detail === 2) handlers.open?.(this.rows[index]);
      else this.#choose(index);
    });
    new ResizeObserver(() => requestAnimationFrame(() => this.draw())).observe(this.body);
    const page = () => Math.floor(this.body.clientHeight / ROW) - 1;
    onKeys(this.body, {
      ArrowDown: () => this.#choose(this.chosen + 1),
      ArrowUp: () => this.#choose(this.chosen - 1),
      PageDown: () => this.#choose(this.chosen + page()),
      PageUp: () => this.#choose(this.chosen - page()),
      Home: () => this.#choose(0),
      End: () => this.#choose(this.rows.length - 1),
      Enter: () => this.chosen >= 0 && handlers.open?.(this.rows[this.chosen]),
    });
  }

  setWidths() {
    this.element.style.setProperty("--columns", this.columns.map((column) => column.width).join(" "));
  }

  /** @param {string} title @param {string} note shown in the place of missing rows */
  describe(title, note = "") {
    this.title.textContent = this.title.title = title;
    this.title.hidden = !title;
    this.note.textContent = note;
    this.note.hidden = !note;
  }

  /** Sorts by a column's title; a minus before it turns the order round. @param {R[]} rows @param {string} sort */
  sorted(rows, sort) {
    const isReversed = sort.startsWith("-");
    const index = this.columns.findIndex((column) => column.title === sort.slice(Number(isReversed)));
    const order = this.columns[index]?.order;
    this.heads.forEach((head) => head.removeAttribute("aria-sort"));
    if (!order || rows.length === 0) return rows;
    const isDescending = (typeof order(rows[0]) === "number") !== isReversed;
    this.heads[index].setAttribute("aria-sort", isDescending ? "descending" : "ascending");
    return rows.slice().sort((one, other) => (order(one) === order(other) ? 0 : order(one) < order(other) === isDescending ? 1 : -1));
  }

  /** @param {R[]} rows @param {number} chosen -1 for none */
  show(rows, chosen = -1) {
    this.rows = rows;
    this.chosen = chosen;
    this.element.setAttribute("aria-rowcount", String(rows.length + 1));
    this.window.style.height = `${rows.length * ROW}px`;
    this.draw();
  }

  /** Brings a row to the middle, unless it is in sight. @param {number} index */
  reveal(index) {
    const { scrollTop, clientHeight } = this.body;
    if (index * ROW < scrollTop || (index + 3) * ROW > scrollTop + clientHeight) this.body.scrollTop = index * ROW - clientHeight / 2;
    this.draw();
  }

  draw() {
    const first = Math.max(0, Math.min(this.rows.length, Math.floor(this.body.scrollTop / ROW)) - 4);
    const rooms = this.heads.map((head) => head.clientWidth - PADDING);
    const elements = this.rows.slice(first, first + Math.ceil(this.body.clientHeight / ROW) + 8).map((row, i) => {
      const cells = this.columns.map((column, index) => {
        const cell = make("span", { class: column.style ?? "", role: "gridcell" });
        column.fill(row, cell, rooms[index]);
        return cell;
      });
      return make("div", { class: `row ${this.styleOf(row)}`, role: "row", "aria-selected": String(first + i === this.chosen) }, ...cells);
    });
    this.window.style.paddingTop = `${first * ROW}px`;
    this.window.replaceChildren(...elements);
  }

  /** @param {Column<R>} column */
  #head(column) {
    const head = make("span", { class: column.style?.includes("number") ? "number" : "", role: "columnheader" }, column.title);
    if (column.order) {
      head.replaceChildren(make("button", { title: "Sort by this column" }, column.title));
      head.addEventListener("click", () => this.handlers.sort?.(column.title));
    }
    return head;
  }

  /** @param {number} wanted */
  #choose(wanted) {
    if (this.rows.length === 0) return;
    this.chosen = Math.max(0, Math.min(this.rows.length - 1, wanted));
    this.body.scrollTop = Math.min(this.chosen * ROW, Math.max(this.body.scrollTop, (this.chosen + 1) * ROW - this.body.clientHeight));
    this.draw();
    this.handlers.choose?.(this.rows[this.chosen]);
  }
}

/** A column of percentages with bars. @template R @param {string} title @param {(row: R) => number} part @param {() => number} whole @returns {Column<R>} */
export function shareColumn(title, part, whole) {
  return {
    title,
    width: "76px",
    style: `number share ${title === "Total" ? "total" : ""}`,
    fill(row, cell) {
      cell.textContent = part(row) ? percent(part(row), whole()) : "";
      cell.style.setProperty("--share", percent(Math.min(part(row), whole()), whole()));
    },
  };
}

/** @template R @param {string} title @param {string} width @param {string} style @param {(row: R) => string} text @returns {Column<R>} */
export function textColumn(title, width, style, text) {
  return { title, width, style, fill: (row, cell) => void (cell.textContent = cell.title = text(row)) };
}
