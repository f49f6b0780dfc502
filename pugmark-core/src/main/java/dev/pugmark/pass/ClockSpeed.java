package dev.pugmark.pass;

import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.SampleReader;
import it.unimi.dsi.fastutil.ints.Int2LongOpenHashMap;

/** Measures how fast a kind of core ran, from the samples of its cycles in the order of time. */
final class ClockSpeed {
    private static final int STEPS_IN_AN_OCTAVE = 16;
    /** Speeds are from 2^-16 to 2^16 cycles in a nanosecond. */
    private static final int STEPS = 32 * STEPS_IN_AN_OCTAVE;

    private static final int MOST_THREADS = 1 << 16;

    /** The nanoseconds that a sample stands for; 0 if the period is fixed and the time is not. */
    private final double interval;

    private final Int2LongOpenHashMap lastTimes = new Int2LongOpenHashMap();
    private final double[] cycles = new double[STEPS];
    private final double[] nanos = new double[STEPS];

    ClockSpeed(EventAttr attr) {
        interval = attr.is(AttrField.FREQ) ? 1e9 / Math.max(1, attr.get(AttrField.SAMPLE_PERIOD)) : 0;
    }

    void add(SampleReader sample) {
        long period = sample.period;
        double time = interval;
        if (interval == 0) {
            if (lastTimes.size() == MOST_THREADS) {
                lastTimes.clear();
            }
            // Every CPU's idle thread has the id 0.
            long last = lastTimes.put(sample.tid == 0 ? -sample.cpu - 2 : sample.tid, sample.time);
            time = last == 0 ? 0 : sample.time - last;
        }
        if (time > 0 && period > 0) {
            // A float's exponent and its next four bits are near enough to a logarithm.
            int logarithm = (Float.floatToRawIntBits((float) (period / time)) - Float.floatToRawIntBits(1)) >> 19;
            int step = Math.clamp(logarithm + STEPS / 2, 0, STEPS - 1);
            cycles[step] += period;
            nanos[step] += time;
        }
    }

    /**
     * In cycles a nanosecond; 0 if nothing shows it. Only samples near the median count: the kernel starts each thread
     * with tiny periods, and the time between two samples may hold a sleep.
     */
    double value() {
        double half = sum(cycles, 0, STEPS) / 2;
        int median = 0;
        for (double below = cycles[0]; below < half; below += cycles[median]) {
            median++;
        }
        int reach = interval == 0 ? STEPS_IN_AN_OCTAVE / 4 : 2 * STEPS_IN_AN_OCTAVE;
        int from = Math.max(0, median - reach);
        int to = Math.min(STEPS, median + reach + 1);
        return half == 0 ? 0 : sum(cycles, from, to) / sum(nanos, from, to);
    }

    private static double sum(double[] values, int from, int to) {
        double sum = 0;
        for (int i = from; i < to; i++) {
            sum += values[i];
        }
        return sum;
    }
}
