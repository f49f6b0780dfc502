// Uses the example's flame graph in Chromium, and checks its numbers against the folded stacks.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const root = fileURLToPath(new URL("../..", import.meta.url));
const executablePath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync);

/** @param {string[]} flags */
const exported = (...flags) =>
  execFileSync("./pugmark", ["export", "-i", "examples/primes.data.zst", "--symfs", "examples", ...flags], { cwd: root, encoding: "utf8" });

test("zoom, search, keys and the reversed view", { skip: !executablePath && !process.env.CI && "chromium is not installed" }, async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "pugmark"));
  t.after(() => rmSync(folder, { recursive: true }));
  exported("--format", "flamegraph", "-o", join(folder, "page.html"));
  const folded = exported("--format", "folded").trim().split("\n");
  /** @param {RegExp} pattern */
  const samples = (pattern) => folded.filter((line) => pattern.test(line)).reduce((sum, line) => sum + Number(line.split(" ").pop()), 0);

  const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking", "--disable-component-update"] });
  t.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1000, height: 500 } });
  /** @type {string[]} */
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => problems.push(message.text()));
  page.on("request", (request) => request.url().startsWith("file:") || problems.push(request.url()));
  await page.goto(pathToFileURL(join(folder, "page.html")).href);
  const status = async () => (await page.textContent("#status")) ?? "";
  assert.match(await status(), new RegExp(`^${samples(/./)} samples \\(100.00%\\).*: all$`));

  await page.click("#graph", { position: { x: 950, y: 4 * 18 + 9 } });
  assert.match(await status(), new RegExp(`^${samples(/count_twins/)} samples.*: count_twins \\(primes\\)$`));
  await page.hover("#graph", { position: { x: 300, y: 5 * 18 + 9 } });
  assert.match(await status(), new RegExp(`^${samples(/count_twins;is_prime/)} samples.*: is_prime`));

  await page.keyboard.press("/");
  await page.keyboard.type("is_.rime");
  assert.match((await page.textContent("#matched")) ?? "", new RegExp(`^${samples(/is_prime/)} samples`));

  await page.click("#reverse");
  await page.keyboard.press("Escape");
  await page.keyboard.press("ArrowDown");
  assert.match(await status(), new RegExp(`^${samples(/divides \d+$/)} samples.*: divides \\(primes, inlined\\)$`));
  assert.deepEqual(problems, []);
});
