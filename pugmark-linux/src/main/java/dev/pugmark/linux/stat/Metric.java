package dev.pugmark.linux.stat;

import dev.pugmark.linux.count.Tally;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A figure derived from two events that counted during the same moments. */
record Metric(double value, int decimals, boolean percent, String unit) {
    private static final int CYCLES = 0;
    private static final long CACHE_MISS = 1 << 16;

    /** For a generic hardware event: the event that it is divided by, and the words for the result. */
    private record Ratio(int divisor, boolean percent, String unit) {}

    private static final Map<Long, Ratio> HARDWARE_RATIOS = Map.of(
            1L, new Ratio(CYCLES, false, "insn per cycle"),
            3L, new Ratio(2, true, "of all cache refs"),
            5L, new Ratio(4, true, "of all branches"),
            7L, new Ratio(CYCLES, true, "frontend cycles idle"),
            8L, new Ratio(CYCLES, true, "backend cycles idle"));
    private static final List<String> CACHES =
            List.of("L1-dcache", "L1-icache", "LL-cache", "dTLB cache", "iTLB cache");

    static @Nullable Metric of(List<Period> runs, int event, Place place) {
        EventSpec spec = runs.getFirst().tallies().get(event).spec();
        int type = spec.attr().type();
        long config = spec.attr().config() & 0xffff_ffffL;
        if (spec.isClock()) {
            double elapsed = 0;
            for (Period run : runs) {
                elapsed += run.nanos();
            }
            return new Metric(total(runs, event, place) / elapsed, 3, false, "CPUs utilized");
        }
        Ratio ratio = type == EventAttr.TYPE_HARDWARE ? HARDWARE_RATIOS.get(config) : null;
        if (type == EventAttr.TYPE_HW_CACHE && config >= CACHE_MISS && config - CACHE_MISS < CACHES.size()) {
            int cache = (int) (config - CACHE_MISS);
            ratio = new Ratio(cache, true, "of all " + CACHES.get(cache) + " accesses");
        }
        if (ratio != null) {
            int divisor = ratio.divisor();
            double quotient =
                    quotient(runs, event, place, other -> other.is(type, divisor) && sameContext(spec, other));
            return Double.isNaN(quotient)
                    ? null
                    : new Metric(ratio.percent() ? 100 * quotient : quotient, 2, ratio.percent(), ratio.unit());
        }
        double perNano = quotient(runs, event, place, EventSpec::isClock);
        if (Double.isNaN(perNano) || spec.scale() != 1) {
            return null;
        }
        return spec.is(EventAttr.TYPE_HARDWARE, CYCLES) ? new Metric(perNano, 3, false, "GHz") : rate(perNano * 1e9);
    }

    private static Metric rate(double perSecond) {
        List<String> prefixes = List.of("", "K", "M", "G");
        int step = 0;
        while (step < 3 && perSecond > Math.pow(1000, step + 1.0)) {
            step++;
        }
        return new Metric(perSecond / Math.pow(1000, step), 3, false, prefixes.get(step) + "/sec");
    }

    /** The event divided by the first suitable one that ran with it in every run; NaN if none did. */
    private static double quotient(List<Period> runs, int event, Place place, Predicate<EventSpec> suitable) {
        List<Tally> tallies = runs.getFirst().tallies();
        for (int other = 0; other < tallies.size(); other++) {
            EventSpec spec = tallies.get(other).spec();
            boolean together = suitable.test(spec)
                    && spec.setting(EventSpec.CGROUP)
                            .equals(tallies.get(event).spec().setting(EventSpec.CGROUP));
            for (Period run : runs) {
                together = together
                        && run.tallies().get(event).ranWith(run.tallies().get(other), run.on(place));
            }
            if (together && total(runs, other, place) > 0) {
                return total(runs, event, place) / total(runs, other, place);
            }
        }
        return Double.NaN;
    }

    private static boolean sameContext(EventSpec one, EventSpec other) {
        return one.pmu().equals(other.pmu())
                && one.attr().is(AttrField.EXCLUDE_USER) == other.attr().is(AttrField.EXCLUDE_USER)
                && one.attr().is(AttrField.EXCLUDE_KERNEL) == other.attr().is(AttrField.EXCLUDE_KERNEL);
    }

    private static double total(List<Period> runs, int event, Place place) {
        double total = 0;
        for (Period run : runs) {
            total += run.estimate(event, place);
        }
        return total;
    }
}
