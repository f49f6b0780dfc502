package dev.pugmark.export.stacks;

import dev.pugmark.analysis.profile.Context;
import dev.pugmark.base.text.Printable;
import dev.pugmark.machine.state.Task;
import it.unimi.dsi.fastutil.longs.Long2IntOpenHashMap;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Numbers threads. Each has the name that it was last given, which after an exec is the program's. */
public final class Threads {
    /** The name is printable. */
    public record Entry(int pid, int tid, String name) {}

    private final Long2IntOpenHashMap numbers = new Long2IntOpenHashMap();
    private final List<Entry> entries = new ArrayList<>();

    /** Leaves the name of a known thread as it is. */
    public int of(int pid, int tid, String comm) {
        long key = (long) pid << 32 | Integer.toUnsignedLong(tid);
        int number = numbers.getOrDefault(key, -1);
        if (number < 0) {
            number = entries.size();
            numbers.put(key, number);
            entries.add(new Entry(pid, tid, Printable.of(comm)));
        }
        return number;
    }

    public int of(Task task) {
        return of(task.pid(), task.tid(), task.comm());
    }

    /** The thread of each context. */
    public int[] of(List<Context> contexts) {
        int[] threads = new int[contexts.size()];
        for (int i = 0; i < threads.length; i++) {
            Context context = contexts.get(i);
            threads[i] = of(context.pid(), context.tid(), context.comm());
            entries.set(threads[i], new Entry(context.pid(), context.tid(), Printable.of(context.comm())));
        }
        return threads;
    }

    public List<Entry> list() {
        return Collections.unmodifiableList(entries);
    }

    /** The name of a process's first thread, or else of this one. */
    public String processName(Entry thread) {
        int leader = numbers.getOrDefault((long) thread.pid << 32 | Integer.toUnsignedLong(thread.pid), -1);
        return leader < 0 ? thread.name : entries.get(leader).name;
    }
}
