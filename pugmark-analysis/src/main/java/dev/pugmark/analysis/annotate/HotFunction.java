package dev.pugmark.analysis.annotate;

import dev.pugmark.analysis.profile.Context;
import dev.pugmark.analysis.profile.Counts;
import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.binary.symbols.Spellings;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Location;
import dev.pugmark.stack.frame.Frame;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** A function and the samples of one event that fell in its own code. */
public final class HotFunction {
    private final FunctionCode extent;
    private final Map<Location, Tally> tallies = new LinkedHashMap<>();
    private final Tally total = new Tally();

    /** Samples, and the sum of their periods. */
    static final class Tally {
        long samples;
        long period;

        void add(long moreSamples, long morePeriod) {
            samples += moreSamples;
            period += morePeriod;
        }
    }

    /** One without samples. */
    public HotFunction(FunctionCode extent) {
        this.extent = extent;
    }

    /** The hottest first. Samples in no known function are left out. */
    public static List<HotFunction> of(Profile profile, Predicate<Context> wanted) {
        NamedProfile<Optional<Location>> places =
                profile.named(frame -> frame instanceof Frame.Code at ? Optional.of(at.location()) : Optional.empty());
        Map<Location, Tally> tallies = new LinkedHashMap<>();
        Counts counts = places.counts();
        for (int i = 0; i < counts.size(); i++) {
            if (wanted.test(places.contextOf(i))) {
                tallies.computeIfAbsent(places.nameOf(counts.node(i)).orElseThrow(), _ -> new Tally())
                        .add(counts.samples(i), counts.period(i));
            }
        }
        Map<FunctionCode, HotFunction> functions = new LinkedHashMap<>();
        Map<Location, FunctionCode> stretches = FunctionCode.stretchesOfDumps(tallies.keySet());
        tallies.forEach((location, tally) -> {
            FunctionCode extent =
                    stretches.containsKey(location) ? stretches.get(location) : FunctionCode.around(location);
            if (extent != null) {
                HotFunction function = functions.computeIfAbsent(extent, HotFunction::new);
                function.tallies.put(location, tally);
                function.total.add(tally.samples, tally.period);
            }
        });
        return functions.values().stream()
                .sorted(Comparator.comparingLong(HotFunction::period).reversed())
                .toList();
    }

    public FunctionCode extent() {
        return extent;
    }

    public long samples() {
        return total.samples;
    }

    public long period() {
        return total.period;
    }

    /** Whether a name is its own, in any form: demangled, raw, an alias, or without C++ parameters. */
    public boolean isNamed(String name) {
        Symbol symbol = extent.first().symbol();
        return isFormOf(name, extent.name()) || (symbol != null && symbol.isCalled(name));
    }

    /** Whether it has samples in a function of this name that was inlined into it. */
    public boolean inlines(String name) {
        return periodIn(frame -> frame.isInlined() && isFormOf(name, frame.displayName())) > 0;
    }

    /** Of the samples for which one of the frames, the inlined ones included, passes a test. */
    public long periodIn(Predicate<Frame.Code> test) {
        long period = 0;
        for (Map.Entry<Location, Tally> entry : tallies.entrySet()) {
            if (Frame.at(entry.getKey(), true).stream().anyMatch(test)) {
                period += entry.getValue().period;
            }
        }
        return period;
    }

    Map<Location, Tally> tallies() {
        return tallies;
    }

    private static boolean isFormOf(String typed, String name) {
        return Spellings.of(name).contains(typed);
    }
}
