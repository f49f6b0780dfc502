// Uses each view of the page in Chromium, and checks its numbers against those of the commands.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { drag, firstNumber, inUrl, rowsOf, text } from "./reading.js";
import { closeBrowser, corpus, EXAMPLE, foldedCounter, HOSTILE_NAME, needs, onPage, pugmark, record, root, TRACE } from "./support.js";

/** @typedef {import("playwright-core").Page} Page */

const ROW = 19;
/** Where the timeline's and the heat map's plots begin. */
const LABELS = 200;
const LIVE = needs("chromium", "gcc", "objcopy");
after(closeBrowser);

/** The first event's rows that have samples of their own: self, total, samples and name. @param {string[]} flags */
function reported(...flags) {
  const table = pugmark("report", "--stdio", "-n", "-g", "none", "--percentage", "relative", "--sort", "dso,sym", ...flags).split(/^# Samples:/m)[1];
  const rows = [...table.matchAll(/^ +([\d.]+%) +([\d.]+%) +([1-9]\d*) +\S+ +\[.\] (.*?) *$/gm)];
  return rows.map(([, total, self, samples, name]) => [self, total, samples, name]);
}

/** @param {Page} page @param {string[][]} expected */
async function assertFunctions(page, expected, least = 2) {
  // A shortened name is whole in its tooltip.
  const names = await page.$$eval("#functions .body .row > :nth-child(4)", (cells) => cells.map((cell) => `${cell.getAttribute("title")}${cell.lastChild?.textContent}`));
  const shown = (await rowsOf(page, "functions")).map((row, i) => [...row.slice(0, 3), names[i]]).filter((row) => row[2] && !row[3].startsWith("["));
  assert.ok(shown.length >= least);
  const known = expected.map(String);
  for (const [self, total, samples, name] of shown) assert.ok(known.includes(String([self, total, firstNumber(samples), name])), `${[self, total, samples, name]} is not in\n${known.join("\n")}`);
}

function workload() {
  // A buffer with room for all faults loses none on a busy machine. Only root may lock so much.
  const buffer = process.getuid?.() === 0 ? ["-m", "4096"] : [];
  return record("work.data", ...buffer, "-e", "cpu-clock/freq=2000/", "-e", "minor-faults/period=1/", "-d", "--phys-data", "--switch-events", "--", "./workload");
}

test("the flame graph zooms, searches and inverts, by mouse and by keys", needs("chromium"), async () => {
  const samples = foldedCounter(...EXAMPLE);
  pugmark("export", "--format", "flamegraph", "-o", "graph.html", ...EXAMPLE);
  await onPage("graph.html", async (page) => {
    const shows = async (/** @type {RegExp} */ stacks, /** @type {string} */ name) => assert.match(await text(page, "#status"), new RegExp(`^Total [\\d.]+% · ${samples(stacks)} samples.*\u2003${name}`));
    await shows(/./, "all");
    await page.click("#graph", { position: { x: 1250, y: 4.5 * ROW } });
    await shows(/count_twins/, "count_twins");
    await page.hover("#graph", { position: { x: 300, y: 5.5 * ROW } });
    assert.match(await text(page, "#tooltip"), new RegExp(`^is_prime.* ${samples(/count_twins;is_prime/)} samples`));
    await page.reload();
    await page.waitForSelector("body[data-ready]");
    await shows(/count_twins/, "count_twins");
    await page.goBack();
    await shows(/./, "all");
    await page.keyboard.press("/");
    await page.keyboard.type("IS_.rime|is_.rime");
    assert.match(await text(page, "#matched"), new RegExp(` ${samples(/is_prime/)} samples`));
    await page.keyboard.press("Escape");
    await page.click("text=Invert");
    await page.focus("#graph");
    await page.keyboard.press("ArrowDown");
    await shows(/divides \d+$/, "divides \\(primes, inlined\\)");
    await page.keyboard.press("l");
    await page.keyboard.press("ArrowDown");
    await shows(/is_prime/, "is_prime");
    for (const key of ["f", "ArrowDown", "ArrowRight", "Enter"]) await page.keyboard.press(key);
    await shows(samples(/count_twins;is_prime/) < samples(/count_primes;is_prime/) ? /count_twins;is_prime/ : /count_primes;is_prime/, "count_");
  });
});

test("functions, callers, callees, lines and instructions agree with report and annotate", needs("chromium"), async () => {
  const samples = foldedCounter(...EXAMPLE);
  const share = (/** @type {RegExp} */ stacks) => `${((100 * samples(stacks)) / samples()).toFixed(2)}%`;
  pugmark("view", "--no-open", "--source-dir", join(root, "examples"), ...EXAMPLE);
  await onPage("profile.html", async (page) => {
    await page.click("role=tab[name='Functions']");
    await assertFunctions(page, reported(...EXAMPLE), 4);
    await page.click("#functions >> role=button[name='Function']");
    const names = (await rowsOf(page, "functions")).map((row) => row[3]);
    assert.deepEqual(names, ["_start", "count_primes", "count_twins", "divides (inlined)", "is_prime", "main"]);
    await page.click("#functions >> text=is_prime");
    assert.deepEqual(Object.fromEntries((await rowsOf(page, "callers")).map(([part, name]) => [name, part])), { count_primes: share(/count_primes;is_prime/), count_twins: share(/count_twins;is_prime/) });
    assert.deepEqual(await rowsOf(page, "callees"), [[share(/divides/), "divides (inlined)"]]);
    await page.keyboard.press("Enter");
    const lines = [...pugmark("report", "--stdio", "--no-children", "-g", "none", "--sort", "srcline", ...EXAMPLE).matchAll(/([\d.]+%) +(\S+:\d+)/g)].map(([, part, line]) => `${line} ${part}`);
    assert.deepEqual((await rowsOf(page, "lines")).map(([part, , line]) => `${line} ${part}`).sort(), lines.sort());
    await page.click("#lines >> text=primes.c:4");
    assert.equal((await rowsOf(page, "source")).find((row) => row[2] === "4")?.[3], readFileSync(join(root, "examples/primes.c"), "utf8").split("\n")[3]);
    const division = (await rowsOf(page, "instructions")).find((row) => row[4].startsWith("div"));
    assert.equal(division?.[0], share(/divides/));
    assert.match(pugmark("annotate", "--stdio", "is_prime", ...EXAMPLE), new RegExp(`${division?.[2]}.* div`));
  });
});

test("a time and a thread filter every view as report's flags do", LIVE, async () => {
  const input = workload();
  pugmark("view", "--no-open", "-o", "work.html", ...input);
  await onPage("work.html", async (page) => {
    await page.keyboard.press("2");
    await assertFunctions(page, reported(...input));
    await page.click("#tracks", { position: { x: 60, y: 20 + 26 * 1.5 } });
    const tid = (await text(page, "#filters .filter")).split(" ").pop() ?? "";
    await assertFunctions(page, reported(...input, "--tid", tid));
    await drag(page, "#tracks", [LABELS + 60, 30], [LABELS + 1000, 30]);
    // The page rounds times down to its unit, so the same samples lie between the next multiples of that.
    const { origin, unit } = await page.evaluate(() => JSON.parse(document.getElementById("data")?.textContent ?? "").time);
    const [from, to] = (await inUrl(page, "range")).split("_").map(Number);
    const seconds = (/** @type {number} */ offset) => String(BigInt(origin.replace(".", "")) + BigInt(offset)).replace(/\d{9}$/, ".$&");
    const expected = reported(...input, "--tid", tid, "--time", `${seconds(Math.ceil(from / unit) * unit)},${seconds((Math.floor(to / unit) + 1) * unit - 1)}`);
    await assertFunctions(page, expected);
    const chosen = firstNumber(await text(page, "#selected"));
    assert.equal(chosen, expected.reduce((sum, row) => sum + Number(row[2]), 0));
    assert.ok(chosen < firstNumber(await text(page, "#amount")));
    await page.keyboard.press("z");
    assert.equal(await inUrl(page, "window"), `${from}_${to}`);
    await page.keyboard.press("Escape");
    assert.equal(await text(page, "#filters"), "");
    await page.focus("#tracks");
    for (const key of ["ArrowDown", "Enter", "ArrowRight", "Shift+ArrowRight"]) await page.keyboard.press(key);
    assert.equal(await page.locator("#filters .filter").count(), 2);
    await page.keyboard.press("t");
    assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(21, 24, 29)");
  });
});

test("the heat map shows which code touched which addresses", LIVE, async () => {
  const input = workload();
  pugmark("view", "--no-open", "-o", "memory.html", ...input);
  await onPage("memory.html", async (page) => {
    await page.selectOption("#event", { index: 1 });
    const faults = foldedCounter(...input, "-e", "minor-faults/period=1/");
    assert.equal(firstNumber(await text(page, "#amount")), faults());
    await page.click("role=tab[name='Memory']");
    assert.equal(firstNumber(await text(page, "#accesses")), faults());
    await page.click("#heat", { position: { x: 60, y: 30 } });
    assert.equal(await text(page, "#filters .filter"), "virtual 0x200000000000 + 2.34 MiB");
    assert.match(await text(page, "#accesses"), /^600 samples/);
    await page.keyboard.press("2");
    assert.deepEqual((await rowsOf(page, "functions"))[0], ["100.00%", "100.00%", "600", "touch", "workload"]);
    await page.keyboard.press("4");
    const height = (await page.locator("#heat").boundingBox())?.height ?? 0;
    await drag(page, "#heat", [LABELS + 1, 20], [1290, 20 + (height - 20) / 2]);
    assert.ok(Math.abs(firstNumber(await text(page, "#selected")) - 300) < 10);
    await page.keyboard.press("Escape");
    await page.click("role=button[name='Physical']");
    const physical = pugmark("script", "-F", "event,phys_addr", ...input).split("\n").filter((line) => /minor-faults.* [1-9a-f]\w*\s*$/.test(line));
    assert.equal(firstNumber(await text(page, "#accesses")), physical.length);
  });
});

test("names and source lines that look like markup stay text", LIVE, async () => {
  pugmark("view", "--no-open", "-o", "names.html", ...workload());
  await onPage("names.html", async (page) => {
    await page.fill("#search", "<img");
    await page.click("role=tab[name='Functions']");
    assert.deepEqual((await rowsOf(page, "functions")).map((row) => row[3]), [HOSTILE_NAME]);
    await page.hover("#tracks", { position: { x: 60, y: 20 + 26 * 2.5 } });
    assert.match(await text(page, "#tooltip"), /^<img src=x>\\x0a\\x1b\[m \d+/);
    await page.fill("#search", "");
    await page.click("role=tab[name='Code']");
    assert.ok((await rowsOf(page, "source")).some((row) => row[3].endsWith(HOSTILE_NAME)));
    assert.match(await text(page, "#remarks"), /source lines from \S+workload\.c/);
    assert.equal(await page.locator("img").count(), 0);
  });
});

test("a trace has exact counts, and calls that agree with flow", needs("chromium", corpus), async () => {
  pugmark("view", "--no-open", "-o", "trace.html", ...TRACE);
  const listing = pugmark("flow", "--format", "calls", ...TRACE);
  await onPage("trace.html", async (page) => {
    assert.equal(await text(page, "#amount"), "91,452 instructions, counted exactly");
    await page.keyboard.press("2");
    await assertFunctions(page, reported(...TRACE), 20);
    await page.click("role=tab[name='Code']");
    const branch = (await rowsOf(page, "instructions")).find((row) => row[2].endsWith("%"));
    assert.match(pugmark("annotate", "--stdio", "--percent-limit", "0", ...TRACE), new RegExp(` ${branch?.[2]} .* ${branch?.[3]}:  j`));
    await page.click("role=tab[name='Calls']");
    assert.equal(firstNumber(await text(page, "#call")), listing.match(/ \d+ instructions?/g)?.length);
    await page.click("role=button[name='Instructions']");
    await page.dblclick("#calls", { position: { x: 1000, y: 20 + 3.5 * ROW } });
    const [, instructions, name] = /^Instructions ([\d,]+).*\u2003(.*)$/.exec(await text(page, "#call")) ?? [];
    assert.ok(listing.includes(`} ${name}  ${firstNumber(instructions)} instructions`), name);
    const [from, to] = (await inUrl(page, "span")).split("_").map(Number);
    assert.ok(Math.abs((to - from) / firstNumber(instructions) - 1.04) < 0.01);
    await page.focus("#calls");
    for (const key of ["ArrowDown", "ArrowUp", "w", "d"]) await page.keyboard.press(key);
    assert.ok((await text(page, "#call")).endsWith(name));
  });
});

test("the banner counts what is missing, and an empty page says why it is", needs("chromium", corpus), async () => {
  pugmark("view", "--no-open", "-o", "gaps.html", "-i", join(corpus, "intel-pt/kernel-user/perf.data"));
  await onPage("gaps.html", async (page) => {
    assert.match(await text(page, "#doubts"), /frames without a name/);
    await page.click("#findings");
    assert.match(await page.innerText("#remarks"), /missing code[^]*\d+ trace gaps/);
  });
  pugmark("view", "--no-open", "-o", "empty.html", ...EXAMPLE, "--comm", "nobody");
  await onPage("empty.html", async (page) => assert.match(await text(page, "#empty"), /No sample passes the filters/), "#view=x&event=7&zoom=a_9&range=5_1&focus=99&threads=4");
});

test("the differential page agrees with diff", LIVE, async () => {
  record("before.data", "--", "./workload");
  record("after.data", "--", "./workload", "4");
  const { functions } = JSON.parse(pugmark("diff", "before.data", "after.data", "--no-inline", "--absolute", "--json", "--html", "diff.html"));
  const late = functions[0];
  assert.equal(late.name, "late");
  await onPage("diff.html", async (page) => {
    await page.keyboard.press("2");
    const expected = [late.before_percent, late.after_percent, late.change_percent, late.noise_percent];
    const [first] = await rowsOf(page, "functions");
    expected.forEach((value, i) => assert.ok(Math.abs(parseFloat(first[i]) - value) < 0.006, `${first} and ${expected}`));
    await page.click("text=Graph of callers");
    assert.match(await text(page, "#status"), /Change \+[\d.]+%, beyond noise.*late/);
    const [red, , blue] = await page.$eval("#graph", (canvas) => [.../** @type {HTMLCanvasElement} */ (canvas).getContext("2d")?.getImageData(600, 9, 1, 1).data ?? []]);
    assert.ok(red > blue + 40);
  });
});
