package dev.pugmark.profile;

import java.util.Arrays;

/** The samples and period of each pair of a context and a stack, in the order in which the pairs were first seen. */
public final class Counts {
    private final CallTree pairs = new CallTree(1 << 10);
    private long[] samples = new long[64];
    private long[] periods = new long[64];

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
        return samples[index];
    }

    public long period(int index) {
        return periods[index];
    }

    void add(int context, int node, long sampleCount, long period) {
        int index = pairs.child(node, context) - 1;
        if (index == samples.length) {
            samples = Arrays.copyOf(samples, index * 2);
            periods = Arrays.copyOf(periods, index * 2);
        }
        samples[index] += sampleCount;
        periods[index] += period;
    }
}
