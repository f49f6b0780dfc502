package dev.pugmark.analysis.diff;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.analysis.profile.Measure;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.profile.Selection;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.records.EventAttr;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the event by which recordings are compared. */
final class EventChoice {
    private EventChoice() {}

    /** The event of each. */
    static List<Event> of(Profile first, Profile second, @Nullable String name) {
        if (name != null) {
            return List.of(named(first, name), named(second, name));
        }
        return match(first, sampled(first), second);
    }

    private static List<Event> match(Profile first, List<Event> ours, Profile second) {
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

    /** The event of another run that goes with the one chosen in the first. */
    static Event like(Profile first, Event chosen, Profile other, @Nullable String name) {
        return name != null
                ? named(other, name)
                : match(first, List.of(chosen), other).getLast();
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
