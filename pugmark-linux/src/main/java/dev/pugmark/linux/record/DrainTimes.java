package dev.pugmark.linux.record;

/**
 * Between which two times each stretch of a feed came into the rings. They are those of {@link System#nanoTime}, so
 * they hold whatever clock the samples have.
 */
final class DrainTimes {
    /** Samples wait for two rounds, each of which has a stretch for each ring. */
    private static final int KEPT = 1 << 13;

    private final long[] offsets = new long[KEPT];
    private final long[] earliest = new long[KEPT];
    private final long[] latest = new long[KEPT];
    private long count;
    private int found;

    void add(long offset, long notBefore, long notAfter) {
        int slot = (int) (count++ % KEPT);
        offsets[slot] = offset;
        earliest[slot] = notBefore;
        latest[slot] = notAfter;
    }

    /** Moves to the stretch that holds an offset. */
    void find(long offset) {
        long index = count - 1;
        while (index > Math.max(0, count - KEPT) && offsets[(int) (index % KEPT)] > offset) {
            index--;
        }
        found = (int) (Math.max(0, index) % KEPT);
    }

    long notBefore() {
        return earliest[found];
    }

    long notAfter() {
        return latest[found];
    }
}
