package dev.pugmark.cli.terminal;

import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.report.ReportOptions;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.export.text.report.Explorer;
import dev.pugmark.recording.perfdata.Event;
import java.util.Iterator;
import java.util.List;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Where the screens get their profile: a file, or a recording under way. */
public interface Feed {
    /**
     * A profile at one moment.
     *
     * @param totals the period that is 100%, for each event
     */
    record Snapshot(Profile profile, Explorer explorer, ToLongFunction<Event> totals) {
        /** With {@code relative}, percentages are of the samples in the profile, and not of all that were read. */
        public static Snapshot of(Profile profile, ReportOptions options, boolean relative) {
            Explorer explorer = new Explorer(profile, options);
            return new Snapshot(
                    profile,
                    explorer,
                    event -> relative
                            ? explorer.threads(event).stream()
                                    .mapToLong(Explorer.ThreadShare::period)
                                    .sum()
                            : profile.summary().quality().period(event));
        }
    }

    /** A newer snapshot than the last that was given; null if none is due. */
    @Nullable
    Snapshot poll();

    /** What is being shown. Not yet made printable, like the remarks. */
    String name();

    List<Finding> findings();

    default boolean isLive() {
        return false;
    }

    /** Whether the screens should close by themselves. */
    default boolean isOver() {
        return false;
    }

    /** Forgets the samples so far, if more are coming. */
    default void clear() {}

    static Feed of(Snapshot only, String name, List<Finding> findings) {
        record Fixed(Iterator<Snapshot> once, String name, List<Finding> findings) implements Feed {
            @Override
            public @Nullable Snapshot poll() {
                return once.hasNext() ? once.next() : null;
            }
        }
        return new Fixed(List.of(only).iterator(), name, findings);
    }
}
