// What each thread did when, and the panel that tells of one wait and its waker.
import { data, firstWhere, functions, indexes, numbers, once } from "./data.js";
import { button, byId, make, swatch } from "./dom.js";
import { threadName, time } from "./format.js";
import { shortest } from "./names.js";
import { go, state } from "./state.js";

/** In the order of Spans.java. */
const KINDS = [
  { label: "running", colour: "#3fa564" }, { label: "waiting for a CPU", colour: "#e0a800" }, { label: "blocked", colour: "#8793a6" },
  { label: "unknown", colour: "#e0443a" }, { label: "short runs and waits", colour: "#8fc7c0" },
];
const [RUNNING, READY, BLOCKED, UNKNOWN, JOINED] = KINDS.keys();
const INTERRUPT = -2;

const recorded = data.time?.states;
export const hasStates = Boolean(recorded?.thread.count);

/** By thread, and then by time. */
export const spans = once(() => {
  const { thread, gap, duration, kind, running, note, waker, story } = /** @type {NonNullable<typeof recorded>} */ (recorded);
  const [start, length] = [numbers(gap), numbers(duration)];
  for (let i = 1; i < start.length; i++) start[i] += start[i - 1] + length[i - 1];
  return { thread: indexes(thread), start, length, kind: indexes(kind), running: numbers(running), note: indexes(note), waker: indexes(waker), story: indexes(story) };
});

/** The first span of a thread that ends after a time, and the one after its last. @param {number} thread @param {number} from */
export function spansOf(thread, from) {
  const { thread: owner, start, length } = spans();
  return [firstWhere(0, owner.length, (i) => owner[i] > thread || (owner[i] === thread && start[i] + length[i] > from)), firstWhere(0, owner.length, (i) => owner[i] > thread)];
}

/** -1 if there is none. @param {number} thread @param {number} when */
export function spanAt(thread, when) {
  const [span, end] = spansOf(thread, when);
  return span < end && spans().start[span] <= when ? span : -1;
}

/** @param {number} span */
export function colourOf(span) {
  return KINDS[spans().kind[span]].colour;
}

/** @param {number} span */
export function isWait(span) {
  return [READY, BLOCKED, UNKNOWN].includes(spans().kind[span]);
}

/** The nearest wait of a thread from a span on; -1 if there is none. @param {number} thread @param {number} from @param {number} direction */
export function waitFrom(thread, from, direction) {
  for (let span = from; spans().thread[span] === thread; span += direction) if (isWait(span)) return span;
  return -1;
}

/** @param {number} span */
function storyOf(span) {
  const { stories = [], stacks = [] } = recorded ?? {};
  const [stack, call, waitsOn, isLent, wakersStack] = stories[spans().story[span]] ?? [-1, "", "", false, -1];
  return { stack: stacks[stack] ?? [], call, waitsOn, isLent, wakersStack: stacks[wakersStack] ?? [] };
}

/** @param {number} span */
export function describe(span) {
  const { kind, length, running, note } = spans();
  const { call, waitsOn, isLent } = storyOf(span);
  const what = kind[span] === BLOCKED && !isLent ? [call && `in ${call}`, waitsOn && `on ${waitsOn}`] : [kind[span] === JOINED ? `(${time(running[span])} running)` : ""];
  const remark = kind[span] === UNKNOWN ? "its switches were lost" : recorded?.notes[note[span]];
  return [`${KINDS[kind[span]].label} for ${time(length[span])}`, ...what].filter(Boolean).join(" ") + (remark ? `; ${remark}` : "");
}

/** Empty if it has none. @param {number} span */
export function wakerName(span) {
  const waker = spans().waker[span];
  return waker === INTERRUPT ? "an interrupt" : waker >= 0 ? threadName(waker) : "";
}

/** Selects the waker, and the time for which the chosen wait lasted. */
export function goToWaker() {
  const { waker, start, length } = spans();
  if (state.wait < 0 || waker[state.wait] < 0) return;
  const range = [start[state.wait], start[state.wait] + length[state.wait]];
  go({ threads: [waker[state.wait]], range, span: [], window: state.window[0] <= range[1] && range[1] <= state.window[1] ? state.window : [] });
}

/** @param {number[]} stack @param {string} otherwise */
function stackLine(stack, otherwise) {
  return make("div", { class: stack.length ? "stack" : "dim", title: stack.map((fn) => functions[fn].name).join("\n") }, stack.map(shortest).join(" ← ") || otherwise);
}

/** @param {number} span */
function wakerPart(span) {
  const { kind, waker, start, length } = spans();
  if (kind[span] !== BLOCKED) return [];
  if (waker[span] === -1) {
    const why = recorded?.hasWakeUps
      ? "No wake-up of this wait is in the recording: it came from a thread or an interrupt that was not recorded (record -a has all), or outside the page's time."
      : "Wake-ups were not recorded, so the waker is not known, and the wait includes any time in line for a CPU. record --off-cpu adds them where it may use the tracepoint sched:sched_waking, which mostly takes root.";
    return [make("div", { class: "dim" }, why)];
  }
  const woken = start[span] + length[span];
  const line = make("div", {}, make("b", {}, `Woken by ${wakerName(span)}`), ` at ${time(woken, length[span] / 1000)} `);
  if (waker[span] >= 0) {
    const [after] = spansOf(waker[span], woken);
    let earlier = after - 1;
    while (spans().thread[earlier] === waker[span] && kind[earlier] !== BLOCKED) earlier--;
    line.append(button("Go to waker", "Select its thread, and the time of this wait (G)", goToWaker));
    if (spans().thread[earlier] === waker[span]) line.append(" ", button("Its last wait", "Follow the chain of wakers back", () => go({ wait: earlier })));
  }
  return [line, stackLine(storyOf(span).wakersStack, "The wake-up was recorded without a stack; record -g takes one.")];
}

export function renderStates() {
  const panel = byId("states");
  panel.hidden = !hasStates;
  if (!hasStates) return;
  const { thread, start, length, kind } = spans();
  const span = state.wait;
  if (span < 0) {
    const shown = KINDS.filter((_, index) => index === RUNNING || kind.includes(index));
    const legend = make("span", { class: "legend" }, ...shown.map(({ label, colour }) => make("span", {}, swatch(colour), label)));
    return panel.replaceChildren(make("span", { class: "dim" }, shown.length > 1 ? "Click a wait for its stack and its waker" : ""), legend);
  }
  const { stack, isLent } = storyOf(span);
  const title = make("div", {}, make("b", {}, threadName(thread[span])), ` from ${time(start[span], length[span] / 1000)}: ${describe(span)}`);
  const lent = isLent ? [make("div", { class: "dim" }, "It was too short to be looked at. This stack is that of a sampled wait near it.")] : [];
  const close = button("✕", "Close", () => go({ wait: -1 }));
  close.className = "quiet";
  panel.replaceChildren(make("div", { id: "wait" }, title, ...lent, stackLine(stack, "Its stack was not seen.")), make("div", { id: "waker" }, ...wakerPart(span)), close);
}
