// Encodes recordings of switches and wake-ups, which an ordinary user cannot record.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { folder } from "./support.js";

export const MS = 1e6;
export const [READER, WRITER] = [7, 8];
const START = 1000 * MS;
const WAKING = "name: sched_waking\nID: 0\nformat:\nfield:pid_t pid; offset:8; size:4; signed:1;\n";

/** @param {number[]} values */
const u32 = (...values) => Buffer.from(Uint32Array.from(values).buffer);
/** @param {number[]} values */
const u64 = (...values) => Buffer.from(BigInt64Array.from(values, BigInt).buffer);
/** @param {string} text */
const padded = (text) => Buffer.from(text.padEnd((text.length + 8) & -8, "\0"));

/** @param {number} type @param {number} misc @param {Buffer[]} fields */
function record(type, misc, ...fields) {
  const body = Buffer.concat(fields);
  return Buffer.concat([u32(type, misc + (8 + body.length) * 65536), body]);
}

/** @param {number} type @param {number} misc @param {number} tid @param {number} time @param {Buffer[]} fields */
const sideBand = (type, misc, tid, time, ...fields) => record(type, misc, ...fields, u32(tid, tid), u64(START + time));

/** @param {number} from @param {number} to */
export const readerIsOff = (from, to) => Buffer.concat([sideBand(14, 1 << 13, READER, from), sideBand(14, 0, READER, to)]);

/** In queue.so, called from writer.so. @param {number} time */
export const writerWakes = (time) => record(9, 2, u64(0x1010), u32(WRITER, WRITER), u64(START + time, 3, -512, 0x1010, 0x2010), u32(12, 0, WRITER, READER));

/** Both threads live from 0 to `end`. Returns the flags that name the file. @param {string} name @param {number} end @param {Buffer[]} records */
export function plant(name, end, records) {
  const data = Buffer.concat([
    ...["reader", "writer"].map((comm, i) => sideBand(3, 1 << 13, READER + i, 0, u32(READER + i, READER + i), padded(comm))),
    ...["/queue.so", "/writer.so"].map((path, i) => sideBand(1, 2, WRITER, 0, u32(WRITER, WRITER), u64(0x1000 * (i + 1), 0x1000, 0), padded(path))),
    ...records,
    ...[READER, WRITER].map((tid) => sideBand(4, 0, tid, end, u32(tid, 1, tid, 1), u64(START + end))),
  ]);
  // A tracepoint with ip, tid, time, call chain and raw data; sample_id_all and context_switch.
  const attr = Buffer.concat([u32(2, 128), u64(0, 1, 0x427, 0, 2 ** 18 + 2 ** 26), Buffer.alloc(80 + 16)]);
  const tracing = Buffer.concat([Buffer.alloc(35), u32(0, 1), Buffer.from("sched\0"), u32(1), u64(WAKING.length), Buffer.from(WAKING)]);
  const header = Buffer.concat([Buffer.from("PERFILE2"), u64(104, attr.length, 104, attr.length, 104 + attr.length, data.length, 0, 0, 2, 0, 0, 0)]);
  writeFileSync(join(folder, name), Buffer.concat([header, attr, data, u64(104 + attr.length + data.length + 16, tracing.length), tracing]));
  return ["-i", name];
}

/** The reader is blocked from 100 to 500 ms, and ready until 520. Its wait from 700 to 800 has no wake-up. */
export const woken = () => plant("woken.data", 1000 * MS, [readerIsOff(100 * MS, 520 * MS), writerWakes(500 * MS), readerIsOff(700 * MS, 800 * MS)]);
