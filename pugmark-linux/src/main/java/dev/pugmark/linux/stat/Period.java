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
 * @param values {@link CounterSet}'s arrays by place
 */
record Period(List<Tally> tallies, Places places, Map<Place, long[]> values, long nanos) {
    long[] on(Place place) {
        return requireNonNull(values.get(place));
    }

    Period since(Period earlier) {
        Map<Place, long[]> differences = new TreeMap<>();
        values.forEach((place, now) -> {
            long[] before = earlier.on(place);
            long[] difference = new long[now.length];
            // Totals fall only when a pinned event loses its counter.
            Arrays.setAll(difference, i -> Math.max(0, now[i] - before[i]));
            differences.put(place, difference);
        });
        return new Period(tallies, places, differences, nanos - earlier.nanos);
    }

    /** An event's count, scaled up for the time that it waited for a counter. */
    double estimate(int event, Place place) {
        Tally tally = tallies.get(event);
        long[] counts = on(place);
        long running = tally.running(counts);
        return running == 0 ? 0 : tally.value(counts) * ((double) tally.enabled(counts) / running);
    }
}
