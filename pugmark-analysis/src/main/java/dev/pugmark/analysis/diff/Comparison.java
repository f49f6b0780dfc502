package dev.pugmark.analysis.diff;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.analysis.profile.FunctionLabel;
import dev.pugmark.analysis.profile.Measure;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.profile.Selection;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.stack.frame.Frame;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Two profiles, function by function. */
public final class Comparison {
    /** From this change of the total on, shares alone can mislead. */
    private static final double NOTABLE_TOTAL_CHANGE = 0.1;

    private final Side before;
    private final Side after;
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
    public Comparison(Profile first, Profile second, @Nullable String event, boolean children, boolean isAbsolute) {
        List<Event> events = choose(first, second, event);
        before = new Side(first, events.getFirst(), children);
        after = new Side(second, events.getLast(), children);
        passedOver = event != null
                ? List.of()
                : Selection.sampled(first).stream()
                        .filter(other -> !other.equals(before.event()))
                        .toList();
        this.isAbsolute = isAbsolute;
        this.children = children;
        Set<String> functions = new TreeSet<>(before.functions());
        functions.addAll(after.functions());
        noise = Noise.among(functions.size(), before.effectiveSamples(), after.effectiveSamples());
        for (String function : functions) {
            changes.add(compare(routineOf(function), before.weightOf(function), after.weightOf(function), isAbsolute));
        }
        changes.sort(Comparator.comparingDouble(change -> -Math.abs(change.change())));
    }

    public Side before() {
        return before;
    }

    public Side after() {
        return after;
    }

    public boolean isAbsolute() {
        return isAbsolute;
    }

    public boolean hasChildren() {
        return children;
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
        return compare(
                new FunctionLabel("all functions together", "", FunctionLabel.Kind.THREAD),
                before.total(),
                after.total(),
                true);
    }

    /** What grew by more than {@code percent} points, and beyond noise. In an absolute comparison the total counts too. */
    public List<Change> regressions(double percent) {
        return Stream.concat(changes.stream(), isAbsolute ? Stream.of(total()) : Stream.empty())
                .filter(change -> change.exceedsNoise() && 100 * change.change() > percent)
                .toList();
    }

    /** The one function that stands for a frame of either profile. */
    public FunctionLabel shownAs(Frame frame) {
        return routineOf(StableName.of(frame));
    }

    public List<Finding> findings() {
        List<Finding> findings = new ArrayList<>();
        if (!before.event().name().equals(after.event().name())) {
            findings.add(FindingKind.NOT_COMPARABLE.about(
                    before.event().name(),
                    "the events were not recorded alike: " + before.event().name() + " and "
                            + after.event().name()));
        }
        if (!passedOver.isEmpty()) {
            findings.add(FindingKind.LEFT_OUT
                    .about(
                            Selection.names(passedOver),
                            "only " + before.event().name() + " is compared, not " + Selection.names(passedOver))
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

    private FunctionLabel routineOf(String function) {
        FunctionLabel routine = after.routine(function);
        return routine != null ? routine : requireNonNull(before.routine(function));
    }

    private Change compare(FunctionLabel function, long first, long second, boolean asCounts) {
        double partBefore = (double) first / before.total();
        double partAfter = (double) second / (asCounts ? before : after).total();
        double bound = asCounts
                ? noise.ofCounts(partBefore, partAfter, (double) after.total() / before.total())
                : noise.ofShares(partBefore, partAfter);
        return new Change(function, first, second, partAfter - partBefore, bound);
    }

    private static List<Event> choose(Profile first, Profile second, @Nullable String name) {
        if (name != null) {
            return List.of(named(first, name), named(second, name));
        }
        List<Event> ours = sampled(first);
        List<Event> theirs = sampled(second);
        for (boolean byName : new boolean[] {true, false}) {
            for (Event one : ours) {
                for (Event other : theirs) {
                    if (byName ? one.name().equals(other.name()) : areAlike(one, other)) {
                        return List.of(one, other);
                    }
                }
            }
        }
        throw new PugmarkException("the recordings have no event in common: " + nameOf(first) + " has "
                + Selection.names(ours) + ", and " + nameOf(second) + " has " + Selection.names(theirs)
                + ". Record both with the same -e");
    }

    private static Event named(Profile profile, String name) {
        return requireNonNull(Selection.of(profile, name, Measure.PERIOD).event());
    }

    private static List<Event> sampled(Profile profile) {
        List<Event> events = Selection.sampled(profile);
        if (events.isEmpty()) {
            throw new PugmarkException(nameOf(profile)
                    + " has no samples, so there is nothing to compare; pugmark info shows what it has");
        }
        return events;
    }

    private static String nameOf(Profile profile) {
        return profile.summary().data().input().name();
    }

    /** Terms and modifiers may differ: an unprivileged recording has :u where root's has none. */
    private static boolean areAlike(Event one, Event other) {
        int type = one.attr().type();
        boolean isGeneric = type == EventAttr.TYPE_HARDWARE || type == EventAttr.TYPE_SOFTWARE;
        return (isGeneric
                        && type == other.attr().type()
                        && one.attr().config() == other.attr().config())
                || withoutModifiers(one.name()).equals(withoutModifiers(other.name()));
    }

    private static String withoutModifiers(String event) {
        return event.replaceFirst("(:|(?<=/))[ukhIGHpPSDWeb]+$", "");
    }
}
