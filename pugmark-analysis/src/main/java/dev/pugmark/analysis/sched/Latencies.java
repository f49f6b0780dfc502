package dev.pugmark.analysis.sched;

import dev.pugmark.pass.OpenRecording;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** How long each thread waited for a CPU, once it was ready to run. */
public final class Latencies implements SchedListener {
    /** What rows are sorted by, the largest first. */
    public enum Key {
        AVG,
        MAX,
        SWITCH,
        RUNTIME,
        PID;

        private long of(Row row) {
            return switch (this) {
                case AVG -> row.average();
                case MAX -> row.longest;
                case SWITCH -> row.count;
                case RUNTIME -> row.runtime();
                case PID -> row.thread.tid;
            };
        }
    }

    /** A thread, or all that have its name. Times are in nanoseconds. */
    public static final class Row {
        public final SchedThread thread;
        public int threads = 1;
        public long count;
        public long longest;
        public long longestEnd;
        private long delay;
        private long charged;
        private long ran;

        private Row(SchedThread thread) {
            this.thread = thread;
        }

        public long average() {
            return count == 0 ? 0 : delay / count;
        }

        /** As the kernel counted it; if that was not recorded, between the switches. */
        public long runtime() {
            return charged + ran;
        }

        private void addDelay(long nanos, long end) {
            if (nanos > longest) {
                longest = nanos;
                longestEnd = end;
            }
        }

        private Row add(Row other) {
            threads += other.threads;
            count += other.count;
            delay += other.delay;
            charged += other.charged;
            ran += other.ran;
            addDelay(other.longest, other.longestEnd);
            return this;
        }
    }

    private final Map<SchedThread, Row> rows = new LinkedHashMap<>();
    private final IntSet cpus;
    private boolean hasCharges;

    private Latencies(IntSet cpus) {
        this.cpus = cpus;
    }

    /** Takes a pass. No {@code cpus} means all. */
    public static List<Row> of(OpenRecording recording, IntSet cpus, boolean byThread, List<Key> order) {
        Latencies latencies = new Latencies(cpus);
        recording.pass().subscribe(new SchedFeed(recording, latencies)).follow();
        Map<Object, Row> joined = new LinkedHashMap<>();
        for (Row row : latencies.rows.values()) {
            row.ran = latencies.hasCharges ? 0 : row.ran;
            joined.merge(byThread ? row : row.thread.comm, row, Row::add);
        }
        Comparator<Row> largestFirst = (_, _) -> 0;
        for (Key key : order) {
            largestFirst =
                    largestFirst.thenComparing(Comparator.comparingLong(key::of).reversed());
        }
        return joined.values().stream()
                .filter(row -> row.count > 0 && row.thread.tid != 0)
                .sorted(largestFirst.thenComparing(row -> row.thread.comm))
                .toList();
    }

    @Override
    public void left(Turn turn) {
        if (isChosen(turn.cpu())) {
            rowOf(turn.thread()).ran += turn.end() - turn.start();
        }
    }

    @Override
    public void arrived(SchedThread thread, int cpu, long readyAt, long time) {
        if (isChosen(cpu) && readyAt != 0 && readyAt <= time) {
            Row row = rowOf(thread);
            row.count++;
            row.delay += time - readyAt;
            row.addDelay(time - readyAt, time);
        }
    }

    @Override
    public void charged(SchedThread thread, int cpu, long nanos) {
        hasCharges = true;
        if (isChosen(cpu)) {
            rowOf(thread).charged += nanos;
        }
    }

    private boolean isChosen(int cpu) {
        return cpus.isEmpty() || cpus.contains(cpu);
    }

    private Row rowOf(SchedThread thread) {
        return rows.computeIfAbsent(thread, Row::new);
    }
}
