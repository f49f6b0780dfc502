package dev.pugmark.linux.stat;

import static java.util.Objects.requireNonNull;

import dev.pugmark.linux.count.Tally;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What was counted in one run or interval.
 *
 * @param values {@link CounterSet}'s arrays by CPU, or one for {@link Target#ANY}
 */
record Period(List<Tally> tallies, Map<Integer, long[]> values, long nanos) {
    long[] on(int cpu) {
        return requireNonNull(values.get(cpu));
    }

    Period since(Period earlier) {
        Map<Integer, long[]> differences = new TreeMap<>();
        values.forEach((cpu, now) -> {
            long[] before = earlier.on(cpu);
            long[] difference = new long[now.length];
            // Totals fall only when a pinned event loses its counter.
            Arrays.setAll(difference, i -> Math.max(0, now[i] - before[i]));
            differences.put(cpu, difference);
        });
        return new Period(tallies, differences, nanos - earlier.nanos);
    }

    /** An event's count, scaled up for the time that it waited for a counter. */
    double estimate(int event, int cpu) {
        Tally tally = tallies.get(event);
        long[] counts = on(cpu);
        long running = tally.running(counts);
        return running == 0 ? 0 : tally.value(counts) * ((double) tally.enabled(counts) / running);
    }
}
