package dev.pugmark.linux.timer;

import dev.pugmark.linux.host.KernelFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Finds the threads of some processes, and the processes that those start. For the timer's thread. */
final class Family {
    /** A search follows the last after this many times as long as that took, at the soonest. */
    private static final int PAUSE_FACTOR = 20;

    /** In some sandboxes the newest id never changes. */
    private static final long LONGEST_PAUSE = 250_000_000;

    private final long interval;
    private final TimerRecords records;
    private final boolean inherits;
    private final ByteBuffer scratch = ByteBuffer.allocateDirect(1 << 16);
    private final Map<Integer, TimedProcess> processes = new HashMap<>();
    private final Map<Integer, TimedThread> threads = new HashMap<>();
    private Set<Integer> allProcesses = new HashSet<>(KernelFiles.numberedEntries("/proc"));

    /** The newest task's id at the last search, and once two searches have seen it. */
    private String pendingId = "";

    private String newestId = "";
    private long lastSearch = System.nanoTime();
    private long nextSearch = lastSearch;

    /** Without {@code inherits}, no thread or process is added to those that it is given. */
    Family(long interval, TimerRecords records, boolean inherits) {
        this.interval = interval;
        this.records = records;
        this.inherits = inherits;
    }

    /** Null if the thread has ended. */
    @Nullable
    TimedThread add(int tid, boolean isNew) {
        ThreadStatus status = ThreadStatus.of(tid);
        if (status.process() == 0) {
            return null;
        }
        // Even if this thread has ended: the first one may leave the work to others.
        TimedProcess process = processes.get(status.process());
        if (process == null) {
            process = new TimedProcess(status.process(), status.parent(), records);
            processes.put(process.pid, process);
        }
        if (status.hasEnded()) {
            return null;
        } else if (!isNew) {
            process.takeAsKnown(tid);
        }
        try {
            TimedThread thread = new TimedThread(process, tid, isNew, interval, records, scratch);
            threads.put(tid, thread);
            return thread;
        } catch (IOException ended) {
            return null;
        }
    }

    void remove(TimedThread thread) {
        threads.remove(thread.tid);
        newestId = "";
    }

    Collection<TimedThread> threads() {
        return threads.values();
    }

    /** Gives each thread that has begun since the last search, if one is due or {@code atOnce}. */
    void search(boolean atOnce, Consumer<TimedThread> found) {
        long began = System.nanoTime();
        if (!inherits || (!atOnce && began - nextSearch < 0)) {
            return;
        }
        String load = KernelFiles.text("/proc/loadavg");
        String id = load.substring(load.lastIndexOf(' ') + 1);
        if (id.equals(newestId) && began - lastSearch < LONGEST_PAUSE) {
            return;
        }
        // A task has its id a moment before /proc lists it, so the search after a change is made twice.
        newestId = id.equals(pendingId) ? id : "";
        pendingId = id;
        List<Integer> listed = KernelFiles.numberedEntries("/proc");
        for (int pid : listed) {
            if (!allProcesses.contains(pid) && !processes.containsKey(pid)) {
                int parent = ThreadStatus.of(pid).parent();
                if (processes.containsKey(parent)) {
                    processes.put(pid, new TimedProcess(pid, parent, records));
                }
            }
        }
        allProcesses = new HashSet<>(listed);
        processes.keySet().retainAll(allProcesses);
        for (int pid : new TreeSet<>(processes.keySet())) {
            for (int tid : KernelFiles.numberedEntries("/proc/" + pid + "/task")) {
                TimedThread thread = threads.containsKey(tid) ? null : add(tid, true);
                if (thread != null) {
                    found.accept(thread);
                }
            }
        }
        lastSearch = System.nanoTime();
        nextSearch = lastSearch + Math.min(LONGEST_PAUSE, PAUSE_FACTOR * (lastSearch - began));
    }
}
