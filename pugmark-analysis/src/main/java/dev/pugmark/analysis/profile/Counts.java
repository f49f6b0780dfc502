package dev.pugmark.analysis.profile;

import java.util.Arrays;

/** The samples and period of each pair of a context and a stack, in the order in which the pairs were first seen. */
public final class Counts {
    private final CallTree pairs = new CallTree(1 << 10);
    /** Samples and period side by side, so that an entry is in one cache line. */
    private long[] sums = new long[128];

    public int size() {
        return pairs.size() - 1;
    }

    public int node(int index) {
        return pairs.parent(index + 1);
    }

    public int context(int index) {
        return pairs.label(index + 1);
    }

    public long samples(int index) {
        return sums[2 * index];
    }

    public long period(int index) {
        return sums[2 * index + 1];
    }

    public long of(Measure measure, int index) {
        return measure == Measure.SAMPLES ? samples(index) : period(index);
    }

    /** The entry of a pair, which is made if there is none. */
    int indexOf(int context, int node) {
        int index = pairs.child(node, context) - 1;
        if (2 * index == sums.length) {
            sums = Arrays.copyOf(sums, sums.length * 2);
        }
        return index;
    }

    void freeze() {
        pairs.freeze();
    }

    void add(int index, long sampleCount, long period) {
        sums[2 * index] += sampleCount;
        sums[2 * index + 1] += period;
    }
}
