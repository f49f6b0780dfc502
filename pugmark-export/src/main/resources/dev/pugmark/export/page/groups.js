// Threads by process and by program. Groups are numbered after the threads, so that one number names either.
import { threads } from "./data.js";

/** @typedef {{id: number, kind: "thread" | "process" | "program", name: string, label: string, members: Group[], threads: number[]}} Group `name` is its program's */

/** @type {Group[]} */
export const groups = threads.map(({ name, tid, program }, id) => ({ id, kind: "thread", name: program, label: tid < 0 ? name : `${name} ${tid}`, members: [], threads: [id] }));

/** @param {Group[]} members @param {(member: Group) => unknown} keyOf */
function sortedInto(members, keyOf) {
  /** @type {Map<unknown, Group[]>} */
  const found = new Map();
  for (const member of members) {
    const others = found.get(keyOf(member));
    if (others) others.push(member);
    else found.set(keyOf(member), [member]);
  }
  return [...found.values()];
}

/** A group of one is that one. @param {Group["kind"]} kind @param {string} name @param {string} label @param {Group[]} members */
function join(kind, name, label, members) {
  if (members.length === 1) return members[0];
  groups.push({ id: groups.length, kind, name, label, members, threads: members.flatMap((member) => member.threads) });
  return groups[groups.length - 1];
}

const processes = sortedInto(groups, ({ id }) => threads[id].pid).map((members) => {
  const { program: name, pid } = threads[members[0].id];
  return join("process", name, `${name} ${pid} (${members.length} threads)`, members);
});

export const programs = sortedInto(processes, ({ name }) => name).map((members) => join("program", members[0].name, `${members[0].name} (${members.length} processes)`, members));
