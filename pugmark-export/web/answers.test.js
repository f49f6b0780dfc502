// The numbers that the page gives, and the ways to them, against planted truth. These run in Firefox too.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { build, CXX_NAME, JAVA_NAME } from "./planted.js";
import { firstNumber, inUrl, rowsOf, text } from "./reading.js";
import { BROWSERS, closeBrowser, corpus, EXAMPLE, needs, onPage, pugmark, TRACE } from "./support.js";

/** @typedef {import("playwright-core").Page} Page */

after(closeBrowser);

const PAGES = {
  build: () => [...build(), "--arguments"],
  example: () => [...EXAMPLE, "--no-source"],
  trace: () => TRACE,
  part: () => [...TRACE, "--time", "11609602.478699400,11609602.478800000"],
  coarse: () => ["-i", join(corpus, "kernel-syscall/mixed/perf.data"), "--symfs", join(corpus, "kernel-syscall/mixed")],
};
const written = new Set();

/** A test in each browser. @param {string} title @param {keyof typeof PAGES} name @param {string} hash @param {(page: Page) => Promise<void>} steps */
function check(title, name, hash, steps) {
  for (const browser of /** @type {import("./support.js").BrowserName[]} */ (Object.keys(BROWSERS))) {
    test(`${title} (${browser})`, needs(browser, ...(["build", "example"].includes(name) ? [] : [corpus])), async () => {
      if (!written.has(name)) pugmark("view", "--no-open", "-o", `${name}.html`, ...PAGES[name]());
      written.add(name);
      await onPage(`${name}.html`, steps, hash, browser);
    });
  }
}

/** @param {Page} page @param {string[]} keys */
async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** The browser's Back, once the page has followed it. @param {Page} page */
const back = (page) => page.evaluate(() => new Promise((resolve) => (addEventListener("popstate", () => resolve(0), { once: true }), history.back())));
/** @param {Page} page @param {number} track @param {number} x */
const clickTrack = (page, track, x = 90) => page.click("#tracks", { position: { x, y: 20 + 26 * (track + 0.5) } });
/** The functions that have samples of their own, with their number. @param {Page} page */
const ownSamples = async (page) => Object.fromEntries((await rowsOf(page, "functions")).filter((row) => row[2]).map((row) => [row[3], firstNumber(row[2])]));
/** @param {Page} page */
const filters = (page) => page.locator("#filters .filter").allTextContents();

check("callers and callees split a recursive function's total", "build", "#view=functions", async (page) => {
  await page.click("#functions >> text=walk");
  assert.deepEqual((await rowsOf(page, "functions")).find((row) => row[3] === "walk")?.slice(0, 2), ["20.00%", "50.00%"]);
  assert.deepEqual(await rowsOf(page, "callers"), [["40.00%", "main"], ["10.00%", "other"]]);
  assert.deepEqual(await rowsOf(page, "callees"), [["20.00%", "leaf"], ["10.00%", "visit"]]);
  assert.deepEqual(await rowsOf(page, "recursion"), [["20.00%", "visit"], ["10.00%", "walk"]]);
  await page.click("text=Graph of callers");
  assert.match(await text(page, "#status"), /^Total 50\.00%.*Self 20\.00%/);
  await press(page, "i");
  assert.match(await text(page, "#status"), /^Total 50\.00%.*Self 20\.00%/);
  await press(page, "ArrowDown", "Enter", "2");
  assert.deepEqual(await ownSamples(page), { leaf: 40 });
});

check("a selected call is exactly that call in every view", "trace", "#view=calls", async (page) => {
  assert.equal(await page.getAttribute("role=button[name='Time']", "aria-pressed"), "true");
  await page.fill("#search", "malloc");
  for (let i = 0; i < 3; i++) {
    await page.focus("#search");
    await press(page, "Enter", "Enter", "Enter");
    const [, instructions, name] = /^Instructions ([\d,]+).*\u2003(.*)$/.exec(await text(page, "#call")) ?? [];
    await page.click("text=Select this call");
    assert.equal(await text(page, "#selected"), `${instructions} instructions selected`);
    await press(page, "2");
    assert.equal((await rowsOf(page, "functions")).find((row) => row[3] === name)?.[1], "100.00%");
    await press(page, "3");
    assert.match(await text(page, "#annotated"), new RegExp(`^Total 100.00% · ${instructions} instructions`));
    await press(page, "1");
    assert.match(await text(page, "#status"), new RegExp(`^Total 100.00% · ${instructions} instructions`));
    await press(page, "4");
    await page.click("#filters .filter");
  }
});

check("so is each call in a part of a trace", "part", "#view=calls", async (page) => {
  const pairs = await page.evaluate(async () => {
    const found = [];
    for (let call = 0; call < 150; call += 10) {
      await new Promise((resolve) => (addEventListener("popstate", resolve, { once: true }), (location.hash = `view=calls&call=${call}&within=${call}`)));
      found.push(["call", "selected"].map((id) => document.getElementById(id)?.textContent ?? ""));
    }
    return found;
  });
  for (const [call, selected] of pairs) assert.equal(firstNumber(selected), firstNumber(call), call);
});

check("calls open along instructions where most have no duration", "coarse", "#view=calls", async (page) => {
  assert.equal(await page.getAttribute("role=button[name='Instructions']", "aria-pressed"), "true");
});

check("a function that leaves the table leaves the other panes, which say so", "build", "#view=functions", async (page) => {
  await page.click("#functions >> text=assemble");
  await page.fill("#search", "visit");
  assert.equal(await page.innerText(".notice:visible"), "assemble does not match the search, so visit is shown.");
  assert.deepEqual(await rowsOf(page, "callers"), [["30.00%", "walk"]]);
  await press(page, "Escape");
  await clickTrack(page, 1);
  await press(page, "3");
  assert.match(await page.innerText(".notice:visible"), /^assemble has no samples in the selection, so walk is shown/);
  assert.match(await text(page, "#annotated"), /^Total 100\.00%.*walk/);
});

check("selected samples stay when the heat map shows their other addresses", "build", "#view=memory", async (page) => {
  assert.equal(await text(page, "#accesses"), "140 samples with a data address, in 2 regions");
  await page.click("#heat", { position: { x: 60, y: 30 } });
  await page.click("role=button[name='Physical']");
  assert.equal(await text(page, "#accesses"), "100 samples with a data address, in 1 region");
  await page.hover("#heat", { position: { x: 60, y: 30 } });
  assert.match(await text(page, "#tooltip"), /^0x9001000 – 0x9002000/);
  assert.deepEqual(await filters(page), ["virtual 0x401000 + 4 KiB"]);
  // With room for one region only, user and kernel memory are still apart.
  await page.click("#filters .filter");
  await page.click("role=button[name='Virtual']");
  await page.locator(".surface:has(#heat)").evaluate((element) => (element.style.flex = "0 0 100px"));
  await page.waitForFunction(() => document.getElementById("heat")?.clientHeight === 100);
  assert.match(await text(page, "#accesses"), /in 2 regions/);
});

check("the banner gives a verdict, and false frames weigh in it", "build", "", async (page) => {
  assert.equal(await text(page, "#verdict"), "Read this profile with care");
  const doubts = await page.locator("#doubts li").allTextContents();
  assert.equal(doubts.length, 1);
  assert.match(doubts[0], /60 samples \(30\.00%\).*false frames.*--call-graph auto/);
  assert.ok(await page.isHidden("#remarks"));
  await page.click("#verdict");
  assert.match(await page.innerText("#remarks"), /No samples lost/);
});

check("a program, a process, a thread and a zoom filter every view", "build", "#view=functions", async (page) => {
  await clickTrack(page, 1);
  assert.deepEqual(await filters(page), ["cc1 (20 processes)"]);
  assert.deepEqual(await ownSamples(page), { walk: 40, leaf: 40, visit: 20 });
  await clickTrack(page, 2);
  assert.deepEqual([await filters(page), await text(page, "#selected")], [["ld 300 (2 threads)"], "60 samples selected"]);
  await clickTrack(page, 2, 10);
  await clickTrack(page, 4);
  assert.deepEqual([await filters(page), await text(page, "#selected")], [["worker 301"], "30 samples selected"]);
  await press(page, "Escape");
  await page.fill("#search", "cc1");
  await page.click("text=Only the program cc1");
  assert.equal(await text(page, "#selected"), "100 samples selected");
  await press(page, "Escape", "1", "/");
  await page.keyboard.type("visit");
  await press(page, "Enter", "Enter", "Shift+Enter");
  assert.equal(await text(page, "#match"), "1 of 3");
  await press(page, "ArrowDown", "Enter", "/", "Escape", "2");
  assert.deepEqual([await filters(page), await ownSamples(page)], [["Zoomed to visit"], { walk: 20, leaf: 20 }]);
  await press(page, "4");
  assert.match(await text(page, "#accesses"), /^40 samples/);
  await page.fill("#search", "kallsyms");
  assert.equal(await text(page, "#matched"), "100.00% · 40 events");
});

check("a name in brackets is searched as text, and other text as a pattern", "build", "#view=functions", async (page) => {
  for (const [search, names] of [["[unknown]", "[unknown]"], ["^(leaf|visit)$", "leaf,visit"]]) {
    await page.fill("#search", search);
    assert.equal(String((await rowsOf(page, "functions")).map((row) => row[3])), names);
  }
});

check("Back undoes one step, and the URL has the chosen instruction", "example", "#view=code", async (page) => {
  const chosen = () => page.locator("#instructions [aria-selected=true]").textContent();
  const jump = page.locator("#instructions .body .row", { hasText: /j(mp|ne|e|le|g) / }).first();
  await jump.click();
  const atJump = await chosen();
  await press(page, "Enter");
  const atTarget = await chosen();
  assert.notEqual(atTarget, atJump);
  await press(page, "/");
  await page.keyboard.type("count");
  assert.equal(await inUrl(page, "search"), "count");
  await back(page);
  assert.deepEqual([await page.inputValue("#search"), await chosen()], ["", atTarget]);
  await back(page);
  assert.equal(await chosen(), atJump);
  await page.reload();
  await page.waitForSelector("body[data-ready]");
  assert.equal(await chosen(), atJump);
  const [source, instructions] = await page.$$eval("#source, #instructions", (panes) => panes.map((pane) => pane.clientHeight));
  assert.ok(source < instructions / 2, "a source pane without text is small");
});

check("the URL has the chosen call", "trace", "#view=calls", async (page) => {
  await page.click("#calls", { position: { x: 1000, y: 20 + 3.5 * 19 } });
  const first = await text(page, "#call");
  await page.click("#calls", { position: { x: 1000, y: 20 + 1.5 * 19 } });
  assert.notEqual(await text(page, "#call"), first);
  await back(page);
  await page.reload();
  await page.waitForSelector("body[data-ready]");
  assert.equal(await text(page, "#call"), first);
});

check("long names keep their own part, and a long command leaves room", "build", "#view=functions", async (page) => {
  await page.setViewportSize({ width: 900, height: 800 });
  await page.waitForFunction(() => innerWidth === 900);
  for (const [name, own] of [[JAVA_NAME, "attributeSpeculatively"], [CXX_NAME, "find_before_node"]]) {
    await page.fill("#search", own);
    const [shown, title, isCut] = await page.$eval("#functions .body .row > :nth-child(4)", (cell) => [cell.textContent, cell.getAttribute("title"), cell.scrollWidth > cell.clientWidth]);
    assert.match(String(shown), new RegExp(`${own}[^<]*$`));
    assert.deepEqual([title, isCut], [name, false]);
    await page.click("#function .folded");
    assert.equal(await text(page, "#function b"), name);
  }
  assert.ok((await text(page, "#title")).length > 100);
  assert.ok((await page.$eval("#title", (title) => title.clientWidth)) < 450);
});
