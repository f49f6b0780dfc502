// Whether to trust the profile, and why. All that is small is behind the disclosure.
import { data, remember } from "./data.js";
import { byId, make } from "./dom.js";
import { count } from "./format.js";
import { state } from "./state.js";

/** More would push the profile itself out of sight. */
const MOST_DOUBTS = 3;

/** @param {string} title @param {string[]} items */
const section = (title, items) => (items.length ? [make("h2", {}, title), make("ul", {}, ...items.map((item) => make("li", {}, item)))] : []);

const judgement = () => (data.events[state.event]?.isDuration && data.ofDurations) || data.judgement;

export const renderBanner = remember(() => judgement() === data.judgement, () => {
  const { verdict, doubts, remarks } = judgement();
  const hidden = Math.max(0, doubts.length - MOST_DOUBTS);
  const more = hidden ? `${hidden} more like these, and the details` : remarks.length > doubts.length ? `Details, and ${count(remarks.length - doubts.length, "small remark")}` : "Details";
  byId("findings").replaceChildren(
    byId("amount"),
    make("span", { id: "verdict", class: `finding ${doubts.length ? "warn" : "good"}` }, verdict[0].toUpperCase() + verdict.slice(1)),
    make("span", { class: "finding more" }, more),
  );
  byId("doubts").replaceChildren(...doubts.slice(0, MOST_DOUBTS).map((text) => make("li", {}, text)));
  byId("remarks").replaceChildren(
    ...section("Could change a conclusion", remarks.slice(0, doubts.length)),
    ...section("Small remarks", remarks.slice(doubts.length)),
    ...section("Checks of the recorded samples", data.checks),
    ...section("Recorded", [data.title, ...data.facts]),
    ...section("This page holds", ["the command in its title, and the names of threads, functions and binaries", ...(data.embedded ?? [])]),
    ...section("Times", data.time ? [`0 is ${data.time.origin} s on the recording's clock, which --time uses`] : []),
  );
});
