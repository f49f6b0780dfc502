// The table of functions, with the callers and callees of the chosen one.
import { comparer, signed, verdict } from "./change.js";
import { kindColour } from "./colours.js";
import { inlinedToggle } from "./controls.js";
import { data, functions, nodes, remember } from "./data.js";
import { button, make, swatch } from "./dom.js";
import { count, integer, percent, whereIs } from "./format.js";
import { baseline, byFunction, currentFunction, matches, selected, selectionKey, shown, tally, tallyFunctions } from "./selection.js";
import { adjust, go, state } from "./state.js";
import { shareColumn, Table, textColumn } from "./table.js";

/** @typedef {{key: number, self: number, total: number, samples: number, selfBefore?: number, totalBefore?: number}} Row */
/** @typedef {import("./table.js").Column<Row>} Column */

const whole = () => selected().whole;
const DEFAULT_SORT = data.diff ? "Change" : "Self";

/** @returns {import("./table.js").Column<{key: number}>} */
export function nameColumn() {
  return {
    title: "Function",
    width: "minmax(80px, 1fr)",
    fill(row, cell) {
      const { name, kind } = functions[row.key];
      cell.title = name;
      cell.append(swatch(kindColour(kind)), name, make("span", { class: "dim" }, kind === "inlined" ? " (inlined)" : ""));
    },
  };
}

/** @param {string} title @param {(row: Row) => import("./change.js").Change} changeOf @returns {Column} */
function changeColumn(title, changeOf) {
  return {
    title,
    width: "110px",
    style: "number",
    order: (row) => Math.abs(changeOf(row).change),
    fill: (row, cell) => cell.append(make("span", { class: verdict(changeOf(row)) }, signed(changeOf(row).change))),
  };
}

const compare = remember(selectionKey, comparer);
const selfChange = (/** @type {Row} */ row) => compare()(row.selfBefore ?? 0, row.self);
const totalChange = (/** @type {Row} */ row) => compare()(row.totalBefore ?? 0, row.total);

/** @param {string} title @param {(row: Row) => number} part @param {() => number} of @returns {Column} */
const sortedShare = (title, part, of = whole) => ({ ...shareColumn(title, part, of), order: part });

/** @type {Column[]} */
const amounts = data.diff
  ? [
      sortedShare("Before", (row) => selfChange(row).before, () => 1),
      sortedShare("After", (row) => selfChange(row).after, () => 1),
      changeColumn("Change", selfChange),
      textColumn("Noise", "70px", "number dim", (row) => percent(selfChange(row).noise, 1)),
      changeColumn("With callees", totalChange),
    ]
  : [
      sortedShare("Self", (row) => row.self),
      sortedShare("Total", (row) => row.total),
      { ...textColumn("Samples", "104px", "number dim", (/** @type {Row} */ row) => (row.samples ? integer(row.samples) : "")), order: (row) => row.samples },
    ];

/** @type {Table<Row>} */
const table = new Table(
  "functions",
  /** @type {Column[]} */ ([
    ...amounts,
    { ...nameColumn(), order: (row) => functions[row.key].name },
    { ...textColumn("Binary", "minmax(60px, 22%)", "dim", (/** @type {Row} */ row) => functions[row.key].binary), order: (row) => functions[row.key].binary },
  ]),
  {
    choose: (row) => adjust({ function: row.key }),
    open: (row) => go(data.code ? { view: "code", function: row.key } : { view: "flame", focus: row.key, zoom: [] }),
    sort: (title) => go({ sort: (state.sort || DEFAULT_SORT) === title ? `-${title}` : title }),
  },
);

/** @param {string} id @returns {Table<Row>} */
function neighbourTable(id) {
  /** @type {Column[]} */
  const columns = [data.diff ? { ...changeColumn("Change", totalChange), order: undefined } : shareColumn("Total", (row) => row.total, whole), nameColumn()];
  return new Table(id, columns, { open: (row) => !["thread", "incomplete"].includes(functions[row.key].kind) && go({ function: row.key }) });
}

const callers = neighbourTable("callers");
const callees = neighbourTable("callees");

/** The rows of both profiles, if there are two. @param {(sums: import("./selection.js").Sums) => Map<number, Row>} rowsOf @param {Map<number, Row>} after */
function joined(rowsOf, after = rowsOf(selected())) {
  const before = baseline();
  const rows = new Map(after);
  for (const { key, self, total } of before ? rowsOf(before).values() : []) {
    rows.set(key, { key, self: 0, total: 0, samples: 0, ...after.get(key), selfBefore: self, totalBefore: total });
  }
  return [...rows.values()].sort((one, other) => other.total - one.total || one.key - other.key);
}

const listed = remember(
  () => [selectionKey(), state.search, state.sort],
  () => table.sorted(joined(tallyFunctions, byFunction()).filter((row) => matches()?.[row.key] ?? true), state.sort || DEFAULT_SORT),
);

const chosenFunction = () => (state.function >= 0 ? state.function : (listed()[0]?.key ?? currentFunction()));

const neighbours = remember(
  () => [selectionKey(), chosenFunction()],
  () => {
    const [chosen, { fn, parent }] = [chosenFunction(), shown()];
    const callerOf = (/** @type {number} */ node) => (parent[node] < 0 ? -1 : nodes.fn[parent[node]]);
    return {
      callers: joined((sums) => tally(sums, (node) => (fn[node] === chosen ? callerOf(node) : -1))),
      callees: joined((sums) => tally(sums, (node) => (callerOf(node) === chosen ? fn[node] : -1))),
    };
  },
);

const status = make("output", { id: "function" });
const size = make("span", { class: "dim" });
const actions = [
  button("Graph of callees", "A flame graph of all its calls", () => go({ view: "flame", focus: chosenFunction(), invert: false, zoom: [] })),
  button("Graph of callers", "An inverted flame graph of all its calls", () => go({ view: "flame", focus: chosenFunction(), invert: true, zoom: [] })),
  ...(data.code ? [button("Code", "Show its source lines and instructions (Enter)", () => go({ view: "code", function: chosenFunction() }))] : []),
];
let revealed = -1;

/** @type {import("./main.js").View} */
export const functionsView = {
  id: "functions",
  label: "Functions",
  isAvailable: data.rows.node.count > 0,
  element: make(
    "div",
    {},
    make("div", { class: "panes" }, table.element, make("div", { class: "panes stacked side" }, callers.element, callees.element)),
    make("div", { class: "status" }, status, size, inlinedToggle(), ...actions),
  ),
  focus: () => table.body.focus(),
  render() {
    const [rows, chosen] = [listed(), chosenFunction()];
    const index = rows.findIndex((row) => row.key === chosen);
    if (!data.diff) table.heads[2].children[0].textContent = data.events[state.event].isExact ? "Instructions" : data.events[state.event].isDuration ? "Count" : "Samples";
    table.describe("", rows.length > 0 ? "" : state.search ? "No function matches the search." : "No samples are selected.");
    table.show(rows, index);
    if (chosen !== revealed && index >= 0) table.reveal(index);
    revealed = chosen;
    size.textContent = count(rows.length, "function");
    for (const action of actions) action.disabled = chosen < 0;
    status.replaceChildren(...(chosen < 0 ? [] : [make("b", {}, functions[chosen].name), make("span", { class: "dim" }, ` (${whereIs(chosen)})`)]));
    const found = chosen < 0 ? { callers: [], callees: [] } : neighbours();
    callers.describe("Called by");
    callers.show(found.callers);
    callees.describe("Calls", found.callees.length > 0 ? "" : "Nothing that was sampled.");
    callees.show(found.callees);
  },
};
