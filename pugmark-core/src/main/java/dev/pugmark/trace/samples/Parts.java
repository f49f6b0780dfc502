package dev.pugmark.trace.samples;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** Cuts each thread's instructions into parts, which exact counts keep apart. The parts of all threads are numbered from 1. */
public final class Parts {
    public static final Parts NONE = new Parts(Map.of());

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Cuts(int firstPart, long[] positions) {}

    private static final Cuts UNCUT = new Cuts(0, new long[0]);

    private final Map<Integer, Cuts> threads = new HashMap<>();

    /** For each thread's key, the counts of its instructions at which a part begins, in ascending order. */
    public Parts(Map<Integer, long[]> cuts) {
        int first = 1;
        for (Map.Entry<Integer, long[]> thread : cuts.entrySet()) {
            threads.put(thread.getKey(), new Cuts(first, thread.getValue()));
            first += thread.getValue().length + 1;
        }
    }

    public boolean isEmpty() {
        return threads.isEmpty();
    }

    /** The part with the instruction that ran after {@code position} others; 0 in a thread that is not cut. */
    public int at(int thread, long position) {
        Cuts cuts = threads.getOrDefault(thread, UNCUT);
        return cuts.firstPart + cutsUpTo(cuts, position);
    }

    /** The position at which that part ends. */
    long endAt(int thread, long position) {
        Cuts cuts = threads.getOrDefault(thread, UNCUT);
        int next = cutsUpTo(cuts, position);
        return next < cuts.positions.length ? cuts.positions[next] : Long.MAX_VALUE;
    }

    private static int cutsUpTo(Cuts cuts, long position) {
        return Math.abs(Arrays.binarySearch(cuts.positions, position) + 1);
    }
}
