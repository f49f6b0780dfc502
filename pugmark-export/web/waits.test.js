// Waiting time, wall time, thread states and wakers in the page, against planted waits.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { MS, plant, readerIsOff, woken } from "./planted.js";
import { text } from "./reading.js";
import { closeBrowser, folder, needs, onPage, pugmark, record } from "./support.js";

after(closeBrowser);

/** A point in the timeline. @param {number} track @param {number} part of the recording */
const at = (track, part) => ({ position: { x: 200 + 1090 * part, y: 20 + 26 * (track + 0.5) } });

test("the switch shows waiting and wall time, of which a selected time has its part", needs("chromium"), async () => {
  pugmark("view", "-o", "woken.html", ...woken());
  await onPage("woken.html", async (page) => {
    assert.match(await text(page, "#amount"), /^1 sample of /);
    assert.doesNotMatch(await text(page, "#doubts"), /blocked time has no stack/);
    await page.click("#mode >> text=Waiting");
    assert.match(await text(page, "#doubts"), /blocked time has no stack/);
    assert.equal(await text(page, "#amount"), "520 ms of off-cpu time");
    await page.click("#mode >> text=Wall");
    assert.equal(await text(page, "#amount"), "2.00 s of wall time");
  });
  pugmark("view", "-o", "waiting.html", "--off-cpu", ...woken());
  await onPage("waiting.html", async (page) => assert.equal(await text(page, "#selected"), "270 ms selected"), `#range=${300 * MS}_${750 * MS}&weight=samples`);
  pugmark("export", "--format", "flamegraph", "-o", "wall.html", "--wall", ...woken());
  await onPage("wall.html", async (page) => assert.equal(await text(page, "#amount"), "2.00 s of wall time"));
});

test("a wait leads to its waker", needs("chromium"), async () => {
  pugmark("view", "-o", "waker.html", "--off-cpu", ...woken());
  await onPage("waker.html", async (page) => {
    await page.hover("#tracks", at(1, 0.51));
    assert.match(await text(page, "#tooltip"), /waiting for a CPU for 20\.0 ms/);
    await page.click("#tracks", at(1, 0.3));
    assert.match(await text(page, "#wait"), /^reader 7 from 100\.0 ms: blocked for 400 ms/);
    assert.match(await text(page, "#waker"), /^Woken by writer 8 at 500\.0 ms.*queue\.so.* ← .*writer\.so/);
    await page.click("text=Go to waker");
    assert.deepEqual(await page.locator("#filters .filter").allTextContents(), ["100 ms – 500 ms", "writer 8"]);
    await page.goBack();
    await page.focus("#tracks");
    for (const key of ["n", "n"]) await page.keyboard.press(key);
    assert.match(await text(page, "#states"), /blocked for 100\.0 ms.*No wake-up of this wait/);
  });
});

test("a recorded wait has its call and its stack, and says what its waker needs", needs("chromium", "gcc", "objcopy"), async () => {
  pugmark("view", "-o", "live.html", ...record("live.data", "--off-cpu", "--", "sleep", "0.5"));
  await onPage("live.html", async (page) => {
    await page.click("#tracks", at(0, 0.6));
    assert.match(await text(page, "#wait"), /blocked for \d+ ms in \w*nanosleep.*nanosleep.* ← /);
    assert.match(await text(page, "#waker"), /Wake-ups were not recorded|Woken by an interrupt|No wake-up/);
  });
});

test("very many short waits are joined, with exact totals", needs("chromium"), async () => {
  const short = Array.from({ length: 200_000 }, (_, i) => readerIsOff(5000 * i + 1000, 5000 * i + 3000 + ((i * 7919) % 2001)));
  pugmark("view", "-o", "many.html", "--off-cpu", ...plant("many.data", 2000 * MS, [...short, readerIsOff(1200 * MS, 1800 * MS)]));
  assert.ok(statSync(join(folder, "many.html")).size < 700_000);
  await onPage("many.html", async (page) => {
    assert.equal(await text(page, "#amount"), "1.200 s of off-cpu time");
    await page.hover("#tracks", at(1, 0.25));
    assert.match(await text(page, "#tooltip"), /short runs and waits/);
    await page.click("#tracks", at(1, 0.75));
    assert.match(await text(page, "#wait"), /blocked for 600 ms/);
    assert.match(await text(page, "#waker"), /Wake-ups were not recorded/);
  });
});
