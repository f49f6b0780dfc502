// Runs Pugmark and the browsers for the tests.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const folder = mkdtempSync(join(tmpdir(), "pugmark"));
export const corpus = join(process.env.PUGMARK_SHARED ?? join(root, "../shared"), "corpus");
export const EXAMPLE = ["-i", join(root, "examples/primes.data.zst"), "--symfs", join(root, "examples")];
export const TRACE = ["-i", join(corpus, "intel-pt/static-cxx/perf.data"), "--symfs", join(corpus, "intel-pt/static-cxx/images")];
export const HOSTILE_NAME = "</script><img src=x onerror=alert(1)>";
process.on("exit", () => rmSync(folder, { recursive: true }));

/** @param {string} name */
const onPath = (name) => (process.env.PATH ?? "").split(delimiter).map((place) => join(place, name)).find(existsSync);

/** The options of a test that needs programs or files: without them it is skipped, except in CI. @param {string[]} wanted */
export function needs(...wanted) {
  const missing = wanted.find((name) => !(name.includes("/") ? existsSync(name) : onPath(name)));
  return { skip: missing !== undefined && !process.env.CI && `${missing} is missing` };
}

/** Returns its standard output. @param {string[]} words */
export function pugmark(...words) {
  const env = { ...process.env, PUGMARK_CACHE: join(folder, "cache"), DEBUGINFOD_URLS: "" };
  const run = spawnSync(process.env.PUGMARK ?? join(root, "pugmark"), words, { cwd: folder, env, encoding: "utf8", maxBuffer: 1 << 28 });
  assert.equal(run.status, 0, run.stderr);
  return run.stdout;
}

/** Builds and records workload.c. @param {string} name @param {string[]} words flags, `--`, and the command */
export function record(name, ...words) {
  if (!existsSync(join(folder, "workload"))) {
    copyFileSync(new URL("workload.c", import.meta.url), join(folder, "workload.c"));
    execFileSync("gcc", ["-g", "-O2", "-pthread", "workload.c", "-o", "workload"], { cwd: folder });
    execFileSync("objcopy", ["--redefine-sym", `renamed=${HOSTILE_NAME}`, "workload"], { cwd: folder });
  }
  if (!existsSync(join(folder, name))) pugmark("record", "-o", name, "--call-graph", "dwarf", ...words);
  return ["-i", name];
}

/** The samples of the stacks that match, from the folded export. @param {string[]} flags */
export function foldedCounter(...flags) {
  const lines = pugmark("export", "--format", "folded", ...flags).trim().split("\n");
  return (pattern = /./) => lines.filter((line) => pattern.test(line)).reduce((sum, line) => sum + Number(line.split(" ").pop()), 0);
}

/** The browsers, by their programs. Playwright drives Firefox over WebDriver BiDi; its later versions need a newer one than Debian's. */
export const BROWSERS = {
  chromium: () => chromium.launch({ executablePath: onPath("chromium"), args: ["--disable-background-networking", "--disable-component-update"] }),
  "firefox-esr": () => firefox.launch({ channel: "moz-firefox", executablePath: onPath("firefox-esr") }),
};

/** @typedef {keyof typeof BROWSERS} BrowserName */

/** @type {Partial<Record<BrowserName, Promise<import("playwright-core").Browser>>>} */
const browsers = {};

export async function closeBrowser() {
  for (const browser of Object.values(browsers)) await (await browser).close();
}

/**
 * Opens a file. `problems` gathers errors, console messages, dialogs and requests for anything else.
 *
 * @param {string} file @param {() => void} [prepare] runs in the page before its own scripts
 * @param {BrowserName} name
 */
export async function open(file, hash = "", prepare = undefined, name = "chromium") {
  const browser = (browsers[name] ??= BROWSERS[name]());
  const page = await (await browser).newPage({ viewport: { width: 1300, height: 900 } });
  const url = pathToFileURL(file.startsWith("/") ? file : join(folder, file)).href;
  /** @type {string[]} */
  const problems = [];
  page.setDefaultTimeout(15000);
  page.on("pageerror", (error) => problems.push(error.stack ?? error.message));
  page.on("console", (message) => problems.push(message.text()));
  page.on("dialog", (dialog) => problems.push(dialog.message()));
  page.on("request", (request) => request.url().split("#")[0] === url || problems.push(request.url()));
  if (prepare) await page.addInitScript(prepare);
  await page.goto(url + hash);
  return { page, problems };
}

/** Runs steps on one of Pugmark's pages, which must have no problem. @param {string} file @param {(page: import("playwright-core").Page) => Promise<void>} steps @param {BrowserName} browser */
export async function onPage(file, steps, hash = "", browser = "chromium") {
  const { page, problems } = await open(file, hash, undefined, browser);
  try {
    await page.waitForSelector("body[data-ready]");
    await steps(page);
  } finally {
    await page.close();
    assert.deepEqual(problems, []);
  }
}
