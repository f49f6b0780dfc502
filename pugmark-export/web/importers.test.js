// Gives the exports to speedscope's and the Firefox Profiler's own importers, and reads the totals back.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { READER, woken } from "./planted.js";
import { closeBrowser, EXAMPLE, foldedCounter, folder, needs, open, pugmark, record } from "./support.js";

const installed = (/** @type {string} */ path) => fileURLToPath(new URL(`node_modules/${path}`, import.meta.url));
after(closeBrowser);

/** Tries again while an action fails, for half a minute or more. @param {() => string} action */
async function patiently(action) {
  for (let tries = 60; ; tries--) {
    try {
      return action();
    } catch (error) {
      if (tries === 0) throw error;
      await setTimeout(500);
    }
  }
}

/** Returns what asks the Firefox Profiler about the file. @param {import("node:test").TestContext} t @param {string} file */
function load(t, file) {
  /** @param {string[]} words */
  const profiler = (...words) =>
    execFileSync(process.execPath, [installed("@firefox-devtools/profiler-cli/dist/profiler-cli.js"), ...words, "--session", file.split(".")[0]], {
      cwd: folder, env: { ...process.env, PROFILER_CLI_SESSION_DIR: join(folder, "sessions") }, encoding: "utf8", stdio: "pipe",
    });
  t.after(() => profiler("stop"));
  try {
    profiler("load", file);
  } catch (error) {
    // It waits only half a second for its daemon, which on a busy machine goes on starting.
    assert.match(String(error), /did not become ready/);
  }
  return profiler;
}

test("speedscope", needs("chromium"), async () => {
  const samples = foldedCounter(...EXAMPLE);
  pugmark("export", "--format", "speedscope", "-o", "example.speedscope.json", ...EXAMPLE);
  const { page } = await open(installed("speedscope/dist/release/index.html"));
  await page.setInputFiles("input[type=file]", join(folder, "example.speedscope.json"));
  await page.click("text=Sandwich");
  await page.waitForSelector("tr >> text=is_prime");
  const rows = await page.$$eval("tr", (all) => all.map((row) => [...row.children].map((cell) => cell.textContent ?? "")).filter((cells) => /^\d/.test(cells[0])));
  assert.equal(rows.length, 6);
  for (const [total, self, name] of rows) {
    assert.deepEqual([parseInt(total), parseInt(self)], [samples(new RegExp(`;${name}[; ]`)), samples(new RegExp(`;${name} `))], name);
  }
});

test("the Firefox Profiler", needs("gcc", "objcopy"), async (t) => {
  const input = record("switches.data", "--switch-events", "--", "./workload");
  const samples = foldedCounter(...input, "--tid", pugmark("script", "-F", "pid", "-G", ...input).trim().split(/\s/)[0]);
  pugmark("export", "--format", "firefox", "-o", "profile.json.gz", ...input);
  const profiler = load(t, "profile.json.gz");
  const { functions } = JSON.parse(await patiently(() => profiler("thread", "functions", "--json")));
  /** @type {(name: string) => {selfSamples: number, totalSamples: number}} */
  const named = (name) => functions.find((/** @type {{name: string}} */ row) => row.name === name);
  for (const name of ["main", "early", "recurse", "spin"]) {
    assert.deepEqual([named(name).totalSamples, named(name).selfSamples], [samples(new RegExp(`;${name}[; ]`)), samples(new RegExp(`;${name} `))], name);
  }
  assert.match(profiler("thread", "samples"), new RegExp(`\\(${samples()} running samples\\)`));
  // The workload sleeps for 60 ms.
  assert.match(profiler("thread", "markers", "--min-duration", "59"), /off CPU +\d+ markers/);
  assert.match(profiler("thread", "list"), /<img src=x>\\x0a/);
});

test("the Firefox Profiler has waits as durations, with states and wake-ups", async (t) => {
  pugmark("export", "--format", "firefox", "-o", "woken.json", "--off-cpu", "--tid", String(READER), ...woken());
  const profiler = load(t, "woken.json");
  const { functions } = JSON.parse(await patiently(() => profiler("thread", "functions", "--json")));
  assert.deepEqual(functions.map((/** @type {{name: string, selfSamples: number}} */ row) => [row.name, row.selfSamples]), [["[blocked, stack not seen]", 500], ["[waiting for a CPU]", 20]]);
  const markers = profiler("thread", "markers", "--list");
  assert.match(markers, /off CPU +.*400.*woken by.*writer 8/s);
  assert.match(markers, /off CPU, ready/);
});
