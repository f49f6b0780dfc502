// The table of functions, with the callers and callees of the chosen one.
import { comparer, signed, verdict } from "./change.js";
import { kindColour } from "./colours.js";
import { inlinedToggle } from "./controls.js";
import { data, functions, nodes, remember } from "./data.js";
import { button, make, swatch } from "./dom.js";
import { count, integer, percent, whereIs } from "./format.js";
import { rootFrame } from "./frames.js";
import { fitted, nameInStatus, shortest } from "./names.js";
import { baseline, byFunction, choosing, isFound, selected, selectionKey, shown, tally, tallyFunctions } from "./selection.js";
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
    fill(row, cell, room) {
      const { name, kind } = functions[row.key];
      const isInlined = kind === "inlined";
      cell.title = name;
      cell.append(swatch(kindColour(kind)), fitted(row.key, room - (isInlined ? 76 : 16)), make("span", { class: "dim" }, isInlined ? " (inlined)" : ""));
    },
  };
}

/** Says so when a view shows another function than the one that was chosen. @param {HTMLElement} notice @param {number} shownInstead */
export function tellOfStandIn(notice, shownInstead) {
  notice.hidden = state.function < 0 || state.function === shownInstead;
  if (notice.hidden) return;
  const why = isFound(state.function) ? "has no samples in the selection" : "does not match the search";
  notice.textContent = `${shortest(state.function)} ${why}${shownInstead < 0 ? "" : `, so ${shortest(shownInstead)} is shown`}.`;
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
    { ...textColumn("Binary", "minmax(60px, 20%)", "dim", (/** @type {Row} */ row) => functions[row.key].binary), order: (row) => functions[row.key].binary },
  ]),
  {
    choose: (row) => adjust({ function: row.key }),
    open: (row) => go(data.code ? { view: "code", function: row.key } : { view: "flame", focus: row.key, zoom: [], frame: [] }),
    sort: (title) => go({ sort: (state.sort || DEFAULT_SORT) === title ? `-${title}` : title }),
  },
);

/** @param {string} id @returns {Table<Row>} */
function neighbourTable(id) {
  /** @type {Column[]} */
  const columns = [data.diff ? { ...changeColumn("Change", totalChange), order: undefined } : shareColumn("Total", (row) => row.total, whole), nameColumn()];
  return new Table(id, columns, { open: (row) => !["thread", "incomplete"].includes(functions[row.key].kind) && go(choosing(row.key)) });
}

const callers = neighbourTable("callers");
const callees = neighbourTable("callees");
const recursion = neighbourTable("recursion");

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
  () => table.sorted(joined(tallyFunctions, byFunction()).filter((row) => isFound(row.key)), state.sort || DEFAULT_SORT),
);

const chosenFunction = () => (listed().some((row) => row.key === state.function) ? state.function : (listed()[0]?.key ?? -1));

/** @param {import("./frames.js").Frame} root @returns {Row[]} */
function rowsOfChildren(root) {
  const rows = root.children.map(({ fn, total, before }) => ({ key: fn, self: 0, total, samples: 0, totalBefore: before }));
  return rows.sort((one, other) => other.total - one.total || one.key - other.key);
}

/** The functions that call one again while it runs. @param {number} chosen */
function callersWithin(chosen) {
  const { fn, parent } = shown();
  const isInside = new Uint8Array(nodes.count);
  for (let node = 0; node < nodes.count; node++) isInside[node] = parent[node] >= 0 ? isInside[parent[node]] | Number(fn[parent[node]] === chosen) : 0;
  return joined((sums) => tally(sums, (node) => (fn[node] === chosen && isInside[node] ? fn[parent[node]] : -1)));
}

const neighbours = remember(
  () => [selectionKey(), chosenFunction()],
  () => {
    const [chosen, sums] = [chosenFunction(), { after: selected(), before: baseline() }];
    if (chosen < 0) return { callers: [], callees: [], recursion: [], self: 0 };
    const [up, down] = [true, false].map((isInverted) => rootFrame(sums, chosen, isInverted));
    return { callers: rowsOfChildren(up), callees: rowsOfChildren(down), recursion: callersWithin(chosen), self: down.self };
  },
);

const notice = make("p", { class: "notice", role: "status" });
const status = make("output", { id: "function" });
const size = make("span", { class: "dim" });
const actions = [
  button("Graph of callees", "A flame graph of all its calls", () => go({ view: "flame", focus: chosenFunction(), invert: false, zoom: [], frame: [] })),
  button("Graph of callers", "An inverted flame graph of all its calls", () => go({ view: "flame", focus: chosenFunction(), invert: true, zoom: [], frame: [] })),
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
    notice,
    make("div", { class: "panes" }, table.element, make("div", { class: "panes stacked side" }, callers.element, callees.element, recursion.element)),
    make("div", { class: "status" }, status, size, inlinedToggle(), ...actions),
  ),
  focus: () => table.body.focus(),
  matches: () => ({ count: listed().length, index: table.chosen, show: (index) => adjust({ function: listed()[index].key }) }),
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
    status.replaceChildren(...(chosen < 0 ? [] : [nameInStatus(chosen), make("span", { class: "dim" }, ` (${whereIs(chosen)})`)]));
    tellOfStandIn(notice, chosen);
    const found = neighbours();
    const isRecursive = found.recursion.length > 0;
    recursion.element.hidden = !isRecursive;
    recursion.describe("Recursion: called again by", "These are inside the total, and may overlap.");
    recursion.show(found.recursion);
    callers.describe(isRecursive ? "Outermost call made by" : "Called by");
    callers.show(found.callers);
    const own = found.self && !data.diff ? `, beside its own ${percent(found.self, whole())}` : "";
    callees.describe(`${isRecursive ? "Innermost call calls" : "Calls"}${own}`, found.callees.length > 0 || chosen < 0 ? "" : "Nothing that was sampled.");
    callees.show(found.callees);
  },
};
