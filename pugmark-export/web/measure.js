// Times a page in Chromium: node measure.js PAGE. Each time ends when the next frame has been painted.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { closeBrowser, open } from "./support.js";

const RUNS = 5;
const ROW = 19;
const file = resolve(process.argv[2]);
/** @type {Record<string, number[]>} */
const times = {};

/** In the page: milliseconds from the last input, or from the navigation, to the end of the frame that shows its result. */
function watch() {
  const painted = (/** @type {number} */ since) => requestAnimationFrame(() => setTimeout(() => (document.body.dataset.took = String(performance.now() - since))));
  for (const type of ["pointerup", "keydown"]) addEventListener(type, (event) => painted(event.timeStamp), true);
  new MutationObserver(() => painted(0)).observe(document, { subtree: true, attributeFilter: ["data-ready"] });
}

for (let run = 0; run < RUNS; run++) {
  const { page } = await open(file, "", watch);
  /** @param {string} name @param {() => Promise<unknown>} action */
  const time = async (name, action) => {
    await action();
    await page.waitForSelector("body[data-took]");
    (times[name] ??= []).push(Number(await page.evaluate(() => document.body.dataset.took)));
    await page.evaluate(() => delete document.body.dataset.took);
  };
  await time("open and draw", async () => {});
  for (const depth of [4, 5, 6]) await time("zoom in", () => page.click("#graph", { position: { x: 600, y: (depth + 0.5) * ROW } }));
  await time("zoom out", () => page.keyboard.press("Escape"));
  await time("select a thread", () => page.click("#tracks", { position: { x: 60, y: 59 } }));
  await time("invert", () => page.keyboard.press("i"));
  await time("table of functions", () => page.keyboard.press("2"));
  await page.close();
}
await closeBrowser();
console.log(`size: ${(statSync(file).size / 1e6).toFixed(1)} MB`);
for (const [name, all] of Object.entries(times)) {
  all.sort((one, other) => one - other);
  console.log(`${name}: median ${all[all.length >> 1].toFixed(0)} ms, longest ${all[all.length - 1].toFixed(0)} ms`);
}
