// The hottest source lines, and one function's source beside its instructions.
import { data, functions, indexes, nodes, numbers, once, remember } from "./data.js";
import { button, make } from "./dom.js";
import { share, whereIs } from "./format.js";
import { nameColumn, tellOfStandIn } from "./functions.js";
import { nameInStatus, shortest } from "./names.js";
import { byFunction, choosing, currentFunction, isFound, selected, selectionKey, shown, tally } from "./selection.js";
import { adjust, go, state } from "./state.js";
import { shareColumn, Table, textColumn } from "./table.js";

/** @typedef {{file: number, line: number, self: number, total: number}} Place */
/** @typedef {Place & {key: number}} HotLine the key is its function */
/** @typedef {Place & {text: string}} SourceRow a line of 0 stands for lines that are left out */
/** @typedef {Place & {address: string, text: string, target: number, arrows: string, branches?: Record<string, string>}} InstructionRow */

const { files = [], sources = {}, listings = [] } = data.code ?? {};
const MOST_HOT_LINES = 2000;
const LANE = 8;

const sites = once(() => {
  const code = /** @type {NonNullable<typeof data.code>} */ (data.code);
  return { file: indexes(code.file), line: indexes(code.line), listing: indexes(code.listing), place: numbers(code.place) };
});

/** Numbers each function's lines. A function without lines counts as one. */
const lines = once(() => {
  const { file, line, listing } = sites();
  const functionOfSite = indexes(data.siteFunction);
  /** @type {Map<string, number>} */
  const known = new Map();
  /** @type {{key: number, file: number, line: number}[]} */
  const list = [];
  const ofSite = new Int32Array(functionOfSite.length).fill(-1);
  listing.forEach((body, site) => {
    const name = `${functionOfSite[site]} ${file[site]} ${line[site]}`;
    if (body >= 0 && !known.has(name)) known.set(name, list.push({ key: functionOfSite[site], file: file[site], line: line[site] }) - 1);
    ofSite[site] = known.get(name) ?? -1;
  });
  return { list, ofSite };
});

/** @type {() => HotLine[]} */
const hotLines = remember(selectionKey, () => {
  const [{ list, ofSite }, { fn }] = [lines(), shown()];
  const tallies = tally(selected(), (node) => (fn[node] < 0 ? -1 : ofSite[nodes.site[node]]));
  return [...tallies.values()].map(({ key, self, total }) => ({ ...list[key], self, total })).sort((one, other) => other.self - one.self || other.total - one.total);
});

/** The listing that has most of a function's weight: its own, or for an inlined one, that of a function which holds it. @param {number} chosen */
function listingOf(chosen) {
  const { listing } = sites();
  const tallies = tally(selected(), (node) => (nodes.fn[node] === chosen ? listing[nodes.site[node]] : -1));
  return { count: tallies.size, best: [...tallies.values()].sort((one, other) => other.total - one.total)[0]?.key ?? -1 };
}

/** @param {number} chosen @param {number} body @returns {InstructionRow[]} */
function instructionRows(chosen, body) {
  const { file, line, listing, place } = sites();
  const { address, instructions, titles = [], cells = [] } = listings[body];
  const hex = (/** @type {number} */ offset) => BigInt.asUintN(64, BigInt(`0x${address}`) + BigInt(offset)).toString(16);
  /** @type {Map<number, InstructionRow>} */
  const rows = new Map();
  instructions?.forEach(([offset, text, inFile, inLine, target, arrows], i) => {
    const branches = Object.fromEntries(titles.map((title, column) => [title, cells[i][column]]));
    rows.set(i, { address: hex(offset), text, file: inFile, line: inLine, target, arrows, branches, self: 0, total: 0 });
  });
  const sums = selected();
  /** @type {Map<number, number>} */
  const counted = new Map();
  for (let node = 0; node < nodes.count; node++) {
    const site = nodes.site[node];
    if (listing[site] !== body || sums.total[node] === 0) continue;
    const at = place[site];
    const row = rows.get(at) ?? { address: hex(at), text: "", file: file[site], line: line[site], target: -1, arrows: "", self: 0, total: 0 };
    rows.set(at, row);
    row.self += sums.self[node];
    // The frames that are inlined at one instruction lie inside one another, as recursive calls do.
    if (node >= (counted.get(at) ?? 0)) {
      row.total += sums.total[node];
      counted.set(at, nodes.end[node]);
    }
    if (nodes.fn[node] === chosen) Object.assign(row, { file: file[site], line: line[site] });
  }
  return [...rows].sort(([one], [other]) => one - other).map(([, row]) => row);
}

/** All that the page has of one file: its text, and its lines with samples. @param {number} file @returns {SourceRow[]} */
function sourceRows(file) {
  const [text, { fn }, { file: fileOf, line: lineOf }] = [sources[file] ?? {}, shown(), sites()];
  const hot = tally(selected(), (node) => (fn[node] >= 0 && fileOf[nodes.site[node]] === file ? lineOf[nodes.site[node]] || -1 : -1));
  const wanted = [...new Set([...hot.keys(), ...Object.keys(text).map(Number)])].sort((one, other) => one - other);
  return wanted.flatMap((line, i) => {
    const row = { file, line, self: hot.get(line)?.self ?? 0, total: hot.get(line)?.total ?? 0, text: text[line] ?? "" };
    return i > 0 && wanted[i - 1] < line - 1 && row.text ? [{ file, line: 0, self: 0, total: 0, text: "⋯" }, row] : [row];
  });
}

/** The function that a line belongs to: the current one, unless only others have samples there. @param {Place} place */
function ownerOf({ file, line }) {
  const owners = hotLines().filter((other) => other.file === file && other.line === line).map(({ key }) => key);
  return owners.length === 0 || owners.includes(currentFunction()) ? currentFunction() : owners[0];
}

/** The line that the user chose, if it is in the function that is shown. */
function picked() {
  const [fn, file, line] = state.line;
  return fn === currentFunction() ? { file, line } : null;
}

let revealed = "";
/** The table in which the choice was made, which stays as it is. @type {unknown} */
let origin = null;

const chosenCode = remember(
  () => [selectionKey(), currentFunction()],
  () => {
    const chosen = currentFunction();
    const { count, best } = listingOf(chosen);
    return { own: hotLines().filter((place) => place.key === chosen), count, body: best, rows: best < 0 ? [] : instructionRows(chosen, best) };
  },
);

/** @param {unknown} table @param {number} key @param {Place} place @param {number[]} instruction */
function pick(table, key, { file, line }, instruction = [], change = adjust) {
  origin = table;
  change({ ...choosing(key), line: [key, file, line], instruction });
}

const foundLines = remember(() => [selectionKey(), state.search], () => hotLines().filter((row) => row.self > 0 && isFound(row.key)).slice(0, MOST_HOT_LINES));
const whole = () => selected().whole;
const baseName = (/** @type {number} */ file) => files[file].slice(files[file].lastIndexOf("/") + 1);
const positionOf = (/** @type {Place} */ place) => (place.file < 0 ? "" : `${baseName(place.file)}:${place.line}`);
const shares = () => [shareColumn("Self", (/** @type {Place} */ row) => row.self, whole), shareColumn("Total", (/** @type {Place} */ row) => row.total, whole)];

/** The strokes of the marks that JumpArrows.java makes, in a cell of 8 by 22. @type {Record<string, string>} */
const STROKES = { "|": "m4 0v22", "-": "m0 11h8", "+": "m4 0v22m0-11h4", ",": "m4 22v-8q0-3 4-3", "`": "m4 0v8q0 3 4 3", ">": "m0 11h7m-3-3l3 3-3 3", v: "m4 6v10m-3-3l3 3 3-3", "^": "m4 16v-10m-3 3l3-3 3 3" };

/** @param {string} marks */
function drawArrows(marks) {
  const [picture, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  path.setAttribute("d", [...marks].map((mark, i) => `M${i * LANE + 0.5} 0${STROKES[mark] ?? ""}`).join(""));
  picture.append(path);
  return picture;
}

/** @type {Table<HotLine>} */
const hotTable = new Table("lines", /** @type {import("./table.js").Column<HotLine>[]} */ ([shares()[0], nameColumn(), textColumn("Line", "minmax(60px, 0.75fr)", "dim", (/** @type {HotLine} */ row) => positionOf(row) || functions[row.key].binary)]), {
  choose: (row) => pick(hotTable, row.key, row),
});
/** @type {Table<SourceRow>} */
const sourceTable = new Table(
  "source",
  /** @type {import("./table.js").Column<SourceRow>[]} */ ([
    ...shares(),
    textColumn("Line", "56px", "number dim", (row) => (row.line ? String(row.line) : "")),
    textColumn("Source", "1fr", "code", (/** @type {SourceRow} */ row) => row.text),
  ]),
  { choose: (row) => row.line > 0 && pick(sourceTable, ownerOf(row), row) },
);
/** What a trace or branch records say. It is of the whole recording, whatever is selected. */
const branchTitles = ["Runs", "Taken", "Mispred", "Cycles"].filter((title) => listings.some((listing) => listing.titles?.includes(title)));
/** @type {import("./table.js").Column<InstructionRow>[]} */
const instructionColumns = [
  ...shares(),
  ...branchTitles.map((title) => textColumn(title, "72px", "number", (/** @type {InstructionRow} */ row) => row.branches?.[title] ?? "")),
  textColumn("Address", "80px", "number code dim", (row) => row.address),
  { title: "", width: "0px", style: "arrows", fill: (row, cell) => cell.append(drawArrows(row.arrows)) },
  textColumn("Instruction", "1fr", "code", (row) => row.text.replace(/^\S+ +/, (mnemonic) => mnemonic.padEnd(8))),
  textColumn("Line", "minmax(60px, 20%)", "dim", positionOf),
];
/** @type {Table<InstructionRow>} */
const instructionTable = new Table("instructions", instructionColumns, {
  choose: (row) => pick(instructionTable, currentFunction(), row, [chosenCode().body, instructionTable.chosen]),
  open: (row) => row.target >= 0 && pick(null, currentFunction(), instructionTable.rows[row.target], [chosenCode().body, row.target], go),
});
const status = make("output", { id: "annotated" });
const notice = make("p", { class: "notice", role: "status" });

/** @param {Place[]} rows @param {(row: Place) => boolean} test */
function hottest(rows, test) {
  let best = -1;
  rows.forEach((row, i) => {
    if (test(row) && (best < 0 || row.total > rows[best].total)) best = i;
  });
  return best;
}

/** @param {number} chosen @param {(row: Place) => boolean} isPicked @param {number} file */
function showSource(chosen, isPicked, file) {
  const rows = file < 0 ? [] : sourceRows(file);
  const why = file < 0 ? "No debug information gives this function's lines." : rows.some((row) => isPicked(row) && row.line in (sources[file] ?? {})) ? "" : "The page does not hold this text. The banner's details say which sources it has, and why.";
  sourceTable.describe(file < 0 ? "Source" : files[file], chosen < 0 ? "" : why);
  // Without text it would only repeat the lines that stand beside the instructions.
  sourceTable.element.classList.toggle("bare", !rows.some((row) => row.text));
  sourceTable.show(rows, rows.findIndex(isPicked));
}

/** @param {number} chosen @param {(row: Place) => boolean} isPicked */
function showInstructions(chosen, isPicked) {
  const { rows, body, count } = chosenCode();
  const listing = listings[body];
  const holder = listing && listing.function !== chosen ? ` of ${shortest(listing.function)}${count > 1 ? `, the hottest of ${count} functions that hold it` : ", which holds it"}` : "";
  const why = listing?.why ?? "the page has it only for the hottest functions; pugmark annotate shows it";
  const [addresses, arrows, , positions] = instructionColumns.slice(-4);
  addresses.width = `${Math.max(72, 20 + 7.3 * (rows.at(-1)?.address.length ?? 0))}px`;
  arrows.width = `${LANE * (rows[0]?.arrows.length ?? 0)}px`;
  positions.width = `minmax(60px, ${listing?.instructions ? 20 : 36}%)`;
  instructionTable.setWidths();
  instructionTable.styleOf = (row) => `${row.line > 0 && isPicked(row) ? "related" : ""} ${row.total ? "" : "cold"}`;
  instructionTable.describe(`Instructions${holder}${listing?.titles ? " · branches are of the whole recording" : ""}`, !listing || listing.instructions ? "" : `No disassembly: ${why}.`);
  const kept = picked() && state.instruction[0] === body && rows[state.instruction[1]];
  const onLine = hottest(rows, isPicked);
  instructionTable.show(rows, kept ? state.instruction[1] : onLine >= 0 || picked() ? onLine : hottest(rows, () => true));
}

/** @type {import("./main.js").View} */
export const codeView = {
  id: "code",
  label: "Code",
  isAvailable: data.code !== undefined && data.rows.node.count > 0,
  element: make(
    "div",
    {},
    notice,
    make("div", { class: "panes" }, hotTable.element, make("div", { class: "panes stacked" }, sourceTable.element, instructionTable.element)),
    make("div", { class: "status" }, status, button("Callers and callees", "Show it in the table of functions", () => go({ view: "functions", function: currentFunction() }))),
  ),
  focus: () => hotTable.body.focus(),
  matches: () => ({ count: foundLines().length, index: hotTable.chosen, show: (index) => pick(null, foundLines()[index].key, foundLines()[index]) }),
  render() {
    const chosen = currentFunction();
    tellOfStandIn(notice, chosen);
    const place = picked() ?? chosenCode().own[0];
    const isPicked = (/** @type {Place} */ row) => row.file === place?.file && row.line === place.line;
    const hot = foundLines();
    hotTable.describe("Hottest lines");
    hotTable.show(hot, hot.findIndex((row) => row.key === chosen && isPicked(row)));
    showSource(chosen, isPicked, place?.file ?? -1);
    showInstructions(chosen, isPicked);
    const now = JSON.stringify([chosen, place?.file, place?.line, state.instruction]);
    for (const table of now === revealed ? [] : [hotTable, sourceTable, instructionTable]) {
      if (table !== origin && table.chosen >= 0) table.reveal(table.chosen);
    }
    [revealed, origin] = [now, null];
    const { self = 0, total = 0 } = byFunction().get(chosen) ?? {};
    const dim = (/** @type {string} */ text) => make("span", { class: "dim" }, text);
    if (chosen < 0) status.replaceChildren(state.search ? "No function matches the search." : "No samples are selected.");
    else status.replaceChildren(dim("Total "), share(total, whole()), dim("\u2003Self "), share(self, whole()), "\u2003", nameInStatus(chosen), dim(` (${whereIs(chosen)})`));
  },
};
