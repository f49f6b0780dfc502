// The search box: what it found, and the steps from match to match.
import { nodes } from "./data.js";
import { button, byId, make } from "./dom.js";
import { amount, integer, percent } from "./format.js";
import { programs } from "./groups.js";
import { matchedStacks, selected } from "./selection.js";
import { adjust, go, state } from "./state.js";

/** @typedef {{count: number, index: number, show: (index: number) => void}} Matches a view's own; `index` is -1 where none is chosen */

const box = /** @type {HTMLInputElement} */ (byId("search"));
const place = make("output", { id: "match", class: "dim" });
/** @type {() => Matches | undefined} */
let matchesOfView = () => undefined;

/** @param {number} direction */
function step(direction) {
  const found = state.search ? matchesOfView() : undefined;
  if (found?.count) found.show((Math.max(found.index, direction < 0 ? 0 : -1) + direction + found.count) % found.count);
}

const steps = make("span", { id: "steps" }, place, button("‹", "The previous match (Shift+Enter)", () => step(-1)), button("›", "The next match (Enter)", () => step(1)));
const namedProgram = () => (programs.length > 1 ? programs.find(({ name }) => name.toLowerCase() === state.search.toLowerCase()) : undefined);
const onlyProgram = button("", "A search only marks functions. This limits every view to the program", () => go({ threads: [namedProgram()?.id ?? 0], search: "" }));

/** @param {() => import("./main.js").View} current */
export function buildSearch(current) {
  matchesOfView = () => current().matches?.();
  box.before(onlyProgram, steps);
  box.addEventListener("input", () => adjust({ search: box.value }));
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter") step(event.shiftKey ? -1 : 1);
    if (event.key !== "Escape" && event.key !== "ArrowDown") return;
    event.preventDefault();
    if (event.key === "Escape") go({ search: "" });
    current().focus();
  });
}

/** Call it after the view has been drawn. */
export function renderSearch() {
  if (box.value !== state.search) box.value = state.search;
  const [found, { self, whole }] = [matchedStacks(), selected()];
  let matched = 0;
  for (let node = 0; found && node < nodes.count; node++) matched += found[node] * self[node];
  byId("matched").textContent = found ? `${percent(matched, whole)} · ${amount(matched)}` : "";
  const matches = found ? matchesOfView() : undefined;
  steps.hidden = !matches;
  if (matches) place.textContent = matches.index < 0 ? `${integer(matches.count)} found` : `${integer(matches.index + 1)} of ${integer(matches.count)}`;
  const program = found ? namedProgram() : undefined;
  onlyProgram.hidden = !program;
  onlyProgram.textContent = program ? `Only the program ${program.name}` : "";
}
