package dev.pugmark.linux.stat;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import dev.pugmark.linux.open.StandInEvents;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.linux.sys.Libc;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.SampleType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;

/** Counts without perf events, from the kernel's sums for the children that have ended. */
final class UsageEvents extends StandInEvents {
    private static final int CHILDREN = -1;
    private static final int WORDS = 18;

    /** By a software event's number, what each word of {@code struct rusage} adds to it. */
    private static final Map<Long, long[]> WEIGHTS;

    static {
        long[] nanos = {1_000_000_000, 1000, 1_000_000_000, 1000};
        WEIGHTS = Map.of(
                0L, nanos, 1L, nanos, 2L, sumOf(8, 9), 3L, sumOf(16, 17), 5L, sumOf(8), 6L, sumOf(9), 9L, sumOf());
    }

    private long[] before = new long[WORDS];

    /** The sums do not tell the user's part from the kernel's. */
    static boolean has(EventAttr attr) {
        boolean isDummy = attr.config() == 9;
        return attr.type() == EventAttr.TYPE_SOFTWARE
                && WEIGHTS.containsKey(attr.config())
                && (attr.get(AttrField.READ_FORMAT) & SampleType.READ_GROUP) == 0
                && (isDummy || !(attr.is(AttrField.EXCLUDE_KERNEL) || attr.is(AttrField.EXCLUDE_USER)));
    }

    @Override
    protected int accept(EventAttr attr) {
        before = usage();
        return has(attr) ? 0 : Errno.ENOENT;
    }

    @Override
    protected long[] counts(EventAttr attr) {
        long running = Math.max(1, sinceOpening(1));
        return new long[] {sinceOpening(attr.config()), running, running};
    }

    private long sinceOpening(long event) {
        long[] weights = requireNonNull(WEIGHTS.get(event));
        long[] now = usage();
        long sum = 0;
        for (int word = 0; word < weights.length; word++) {
            sum += weights[word] * (now[word] - before[word]);
        }
        return sum;
    }

    private static long[] sumOf(int... words) {
        long[] weights = new long[WORDS];
        for (int word : words) {
            weights[word] = 1;
        }
        return weights;
    }

    private static long[] usage() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment usage = arena.allocate(JAVA_LONG, 2 * WORDS);
            Libc.invoke("getrusage", CHILDREN, usage.address());
            return usage.toArray(JAVA_LONG);
        }
    }
}
