package dev.pugmark.analysis.diff;

import dev.pugmark.analysis.profile.FunctionLabel;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.profile.Selection;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.stack.frame.Frame;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Two profiles, or two sets of runs, function by function. */
public final class Comparison {
    /** From this change of the total on, shares alone can mislead. */
    private static final double NOTABLE_TOTAL_CHANGE = 0.1;

    /** Among runs, the chance that any function is called changed although none did. Each gets its share of it. */
    private static final double FALSE_ALARM = 0.02;

    private static final double FALSE_ALARM_OF_A_TIME = 0.002;

    /** Runs that agree more closely than this many samples do so by luck. */
    private static final double LEAST_DEVIATION = 1.5;

    /** Times count as if a clock had sampled them at this interval. */
    private static final double TIME_GRAIN = 1_000_000;

    private final Runs before;
    private final Runs after;
    private final boolean isAbsolute;
    private final boolean children;
    private final Noise noise;
    /** The events with samples that the user did not decide against. */
    private final List<Event> passedOver;

    private final List<Change> changes = new ArrayList<>();

    /**
     * @param event the name of the event to compare; null for the first that both have
     * @param children whether a function's callees count for it
     * @param isAbsolute whether events are compared, not shares
     */
    public Comparison(
            List<Runs.Run> first, List<Runs.Run> second, @Nullable String event, boolean children, boolean isAbsolute) {
        Profile leader = first.getFirst().profile();
        Event chosen =
                EventChoice.of(leader, second.getFirst().profile(), event).getFirst();
        Function<Runs.Run, Side> sideOf = run -> new Side(
                run.profile(),
                run.profile() == leader ? chosen : EventChoice.like(leader, chosen, run.profile(), event),
                children);
        before = new Runs(first, first.stream().map(sideOf).toList());
        after = new Runs(second, second.stream().map(sideOf).toList());
        passedOver = event != null
                ? List.of()
                : Selection.sampled(leader).stream()
                        .filter(other -> !other.equals(chosen))
                        .toList();
        this.isAbsolute = isAbsolute;
        this.children = children;
        Map<String, Double> sizes = new TreeMap<>();
        Stream.concat(before.functions(), after.functions())
                .forEach(function -> sizes.computeIfAbsent(function, this::sizeOf));
        double all = sizes.values().stream().mapToDouble(size -> size).sum();
        noise = Noise.among(
                sizes.size(), before.first().effectiveSamples(), after.first().effectiveSamples());
        sizes.forEach((function, size) -> changes.add(
                compare(routineOf(function), side -> side.weightOf(function), isAbsolute, FALSE_ALARM * size / all)));
        changes.sort(Comparator.comparingDouble(change -> -Math.abs(change.change())));
    }

    public Runs before() {
        return before;
    }

    public Runs after() {
        return after;
    }

    public boolean isAbsolute() {
        return isAbsolute;
    }

    public boolean hasChildren() {
        return children;
    }

    /** Whether the noise is how the runs differ, and not what sampling alone explains. */
    public boolean isBySpread() {
        return before.count() + after.count() > 2;
    }

    public double sigmas() {
        return noise.sigmas();
    }

    /** The largest first. */
    public List<Change> changes() {
        return changes;
    }

    /** Of all events, which is always absolute. */
    public Change total() {
        return compare(labelled("all functions together"), Side::total, true, FALSE_ALARM_OF_A_TIME);
    }

    /** In nanoseconds, and always absolute. Null unless every recording has switches. */
    public @Nullable Change elapsed() {
        return compareTimes("the elapsed time", Runs.Run::elapsed, true);
    }

    /** The time in which every thread was blocked, as a part of the elapsed time. */
    public @Nullable Change waiting() {
        return compareTimes("the waiting time", Runs.Run::waiting, isAbsolute);
    }

    /** What grew by more than {@code percent} points, and beyond noise. */
    public List<Change> regressions(double percent) {
        return gated().filter(change -> change.exceedsNoise() && 100 * change.change() > percent)
                .toList();
    }

    /** The one with most noise. That is the smallest change which would be seen wherever it was. */
    public Change leastSure() {
        return gated().max(Comparator.comparingDouble(Change::noise)).orElseGet(this::total);
    }

    /** The one function that stands for a frame of either profile. */
    public FunctionLabel shownAs(Frame frame) {
        return routineOf(StableName.of(frame));
    }

    public List<Finding> findings() {
        List<Finding> findings = new ArrayList<>();
        String first = before.first().event().name();
        String second = after.first().event().name();
        if (!first.equals(second)) {
            findings.add(FindingKind.NOT_COMPARABLE.about(
                    first, "the events were not recorded alike: " + first + " and " + second));
        }
        if (!passedOver.isEmpty()) {
            findings.add(FindingKind.LEFT_OUT
                    .about(
                            Selection.names(passedOver),
                            "only " + first + " is compared, not " + Selection.names(passedOver))
                    .remedy("; --event chooses"));
        }
        Change total = total();
        if (!isAbsolute && total.exceedsNoise() && Math.abs(total.change()) >= NOTABLE_TOTAL_CHANGE) {
            findings.add(FindingKind.NOT_COMPARABLE
                    .about("the total", "the total changed by " + Change.signed(total.change()))
                    .consequence(", which shares do not show")
                    .remedy(". If both recordings are of the same work, compare them with --absolute"));
        }
        return findings;
    }

    /** The total and the elapsed time count only where the work is said to be the same. */
    private Stream<Change> gated() {
        return Stream.of(
                        changes.stream(),
                        Stream.ofNullable(waiting()),
                        Stream.ofNullable(isAbsolute ? total() : null),
                        Stream.ofNullable(isAbsolute ? elapsed() : null))
                .flatMap(some -> some);
    }

    private double sizeOf(String function) {
        ToDoubleFunction<Side> share = side -> (double) side.weightOf(function) / side.total();
        return Runs.meanOf(before.each(share)) + Runs.meanOf(after.each(share));
    }

    private FunctionLabel routineOf(String function) {
        return Stream.concat(after.routines(function), before.routines(function))
                .findFirst()
                .orElseThrow();
    }

    private Change compare(FunctionLabel function, ToDoubleFunction<Side> events, boolean asCounts, double falseAlarm) {
        double whole = before.total();
        ToDoubleFunction<Side> part = side -> events.applyAsDouble(side) / (asCounts ? whole : side.total());
        double[] first = before.each(part);
        double[] second = after.each(part);
        double oneSample = 1 / before.first().effectiveSamples();
        double bound = isBySpread()
                ? Spread.bound(first, second, Math.pow(LEAST_DEVIATION * oneSample, 2), falseAlarm)
                : asCounts
                        ? noise.ofCounts(first[0], second[0], after.total() / whole)
                        : noise.ofShares(first[0], second[0]);
        return change(function, before.each(events), after.each(events), first, second, bound);
    }

    private @Nullable Change compareTimes(String name, ToDoubleFunction<Runs.Run> nanos, boolean asCounts) {
        if (!before.hasTimes() || !after.hasTimes()) {
            return null;
        }
        double whole = Runs.meanOf(before.times(Runs.Run::elapsed));
        double wholeAfter = Runs.meanOf(after.times(Runs.Run::elapsed));
        ToDoubleFunction<Runs.Run> part = run -> nanos.applyAsDouble(run) / (asCounts ? whole : run.elapsed());
        double[] first = before.times(part);
        double[] second = after.times(part);
        Noise ofClock = Noise.among(1, whole / TIME_GRAIN, wholeAfter / TIME_GRAIN);
        double bound = isBySpread()
                ? Spread.bound(first, second, Math.pow(LEAST_DEVIATION * TIME_GRAIN / whole, 2), FALSE_ALARM_OF_A_TIME)
                : asCounts
                        ? ofClock.ofCounts(first[0], second[0], wholeAfter / whole)
                        : ofClock.ofShares(first[0], second[0]);
        return change(labelled(name), before.times(nanos), after.times(nanos), first, second, bound);
    }

    private static Change change(
            FunctionLabel function,
            double[] before,
            double[] after,
            double[] partsBefore,
            double[] partsAfter,
            double bound) {
        return new Change(
                function,
                Math.round(Runs.meanOf(before)),
                Math.round(Runs.meanOf(after)),
                Runs.meanOf(partsBefore),
                Runs.meanOf(partsAfter),
                bound);
    }

    private static FunctionLabel labelled(String name) {
        return new FunctionLabel(name, "", FunctionLabel.Kind.THREAD);
    }
}
