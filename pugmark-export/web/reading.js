// Reads and drives a page for the tests.
import assert from "node:assert/strict";

/** @typedef {import("playwright-core").Page} Page */

/** @param {Page} page @param {string} selector */
export const text = async (page, selector) => (await page.textContent(selector)) ?? "";
/** The cells of the rows in sight. @param {Page} page @param {string} id */
export const rowsOf = (page, id) => page.$$eval(`#${id} .body .row`, (rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent ?? "")));
/** @param {string} words */
export const firstNumber = (words) => Number(/[\d,]+/.exec(words)?.[0].replaceAll(",", ""));
/** @param {Page} page @param {string} key */
export const inUrl = async (page, key) => (await page.waitForTimeout(150), new URLSearchParams(new URL(page.url()).hash.slice(1)).get(key) ?? "");

/** @param {Page} page @param {string} selector @param {number[]} from @param {number[]} to */
export async function drag(page, selector, from, to) {
  const box = await page.locator(selector).boundingBox();
  assert.ok(box);
  await page.mouse.move(box.x + from[0], box.y + from[1]);
  await page.mouse.down();
  await page.mouse.move(box.x + to[0], box.y + to[1], { steps: 3 });
  await page.mouse.up();
}
