// Encodes recordings whose truth is known, and those of wake-ups, which an ordinary user cannot record.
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

export const JAVA_NAME = "com.sun.tools.javac.comp.DeferredAttr$DeferredAttrNode.attributeSpeculatively(com.sun.tools.javac.tree.JCTree,com.sun.tools.javac.comp.Env)";
export const CXX_NAME = `std::_Hashtable<${"std::basic_string<char,std::char_traits<char>,std::allocator<char>>,".repeat(4)}int>::find_before_node(long,int&)`;
const NAMES = ["main", "walk", "visit", "leaf", "assemble", "other", JAVA_NAME, CXX_NAME];
const KERNEL_DATA = -0x7f000000;

/**
 * A build of 200 samples: 20 processes of cc1 with 5 each, 10 of as with 4, and a linker with two threads of 30
 * and a first that only waits. Its functions are the kernel's, since a text file can name those.
 * cc1 touches user memory, and as the kernel's.
 */
export function build() {
  const place = (/** @type {number} */ index) => -0x7e000000 + 0x100 * index;
  const hex = (/** @type {number} */ index) => BigInt.asUintN(64, BigInt(place(index))).toString(16);
  writeFileSync(join(folder, "kallsyms"), ["_text", ...NAMES, "_etext"].map((name, i) => `${hex(i)} T ${name}\n`).join(""));
  const records = [sideBand(1, 1, -1, 0, u32(-1, 0), u64(place(0), 0x1000, place(0)), padded("[kernel.kallsyms]_text"))];
  let time = 0;
  /** Stacks are outermost first; "?" is an address in no mapping. @param {string} comm @param {number} pid @param {number} tid @param {string[][]} stacks @param {number} data @param {number} physical */
  const run = (comm, pid, tid, stacks, data = 0, physical = 0) => {
    records.push(record(3, 0, u32(pid, tid), padded(comm), u32(pid, tid), u64(START + time)));
    for (const stack of stacks) {
      const known = stack.filter((name) => name !== "?").reverse().map((name) => place(1 + NAMES.indexOf(name)) + 8);
      const chain = [-128, ...known, ...(stack.includes("?") ? [-512, 0x1234] : [])];
      records.push(record(9, 1, u64(known[0]), u32(pid, tid), u64(START + (time += MS), data, chain.length, ...chain, physical)));
    }
  };
  const compiling = ["main walk", "main walk visit walk", "main walk visit walk visit walk leaf", "main walk walk visit", "main other walk leaf"].map((stack) => stack.split(" "));
  for (let pid = 100; pid < 120; pid++) run("cc1", pid, pid, compiling, 0x400000 + 64 * pid, 0x9000000 + 64 * pid);
  for (let pid = 200; pid < 210; pid++) run("as", pid, pid, Array(4).fill(["main", "assemble", "leaf"]), KERNEL_DATA, 0x1000000);
  run("ld", 300, 300, []);
  run("reader", 300, 302, Array(30).fill(["?", "other", JAVA_NAME]));
  run("worker", 300, 301, Array(30).fill(["?", "other", CXX_NAME]));
  const data = Buffer.concat(records);
  // Minor faults with ip, tid, time, address, call chain and physical address; sample_id_all.
  const attr = Buffer.concat([u32(1, 128), u64(5, 1, 0x2f + 2 ** 19, 0, 2 ** 18), Buffer.alloc(80 + 16)]);
  const words = ["perf", "record", "--", "make", ...Array(40).fill("CFLAGS=-Wall")].map(padded);
  const command = Buffer.concat([u32(words.length), ...words.flatMap((word) => [u32(word.length), word])]);
  const header = Buffer.concat([Buffer.from("PERFILE2"), u64(104, attr.length, 104, attr.length, 104 + attr.length, data.length, 0, 0, 2 ** 11, 0, 0, 0)]);
  writeFileSync(join(folder, "build.data"), Buffer.concat([header, attr, data, u64(104 + attr.length + data.length + 16, command.length), command]));
  return ["-i", "build.data", "--kallsyms", "kallsyms"];
}
