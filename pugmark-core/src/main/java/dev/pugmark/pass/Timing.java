package dev.pugmark.pass;

import dev.pugmark.recording.perfdata.Event;
import org.jspecify.annotations.Nullable;

/**
 * Which time a pass gives samples of.
 *
 * @param recorded the samples of the recorded events, as they are
 * @param waiting each wait, as a sample of the event {@code off-cpu} whose period is its nanoseconds
 * @param wall those again, and the CPU's samples weighted by the time on it, as the event {@code wall}
 * @param path if set, only the time on it
 */
public record Timing(
        boolean recorded,
        boolean waiting,
        boolean wall,
        @Nullable CriticalPath path) {
    public static final Timing RECORDED = new Timing(true, false, false, null);
    public static final Timing WAITING = new Timing(false, true, false, null);
    public static final Timing WALL = new Timing(false, false, true, null);
    public static final Timing RECORDED_AND_WAITING = new Timing(true, true, false, null);
    public static final Timing ALL = new Timing(true, true, true, null);

    public static final String WAITING_EVENT = "off-cpu";
    public static final String WALL_EVENT = "wall";

    public static Timing along(CriticalPath path) {
        return new Timing(false, false, true, path);
    }

    /** Whether an event is one of the two that are made of waits. */
    public static boolean isMade(Event event) {
        return event.isDecoded()
                && (event.name().equals(WAITING_EVENT) || event.name().equals(WALL_EVENT));
    }

    public boolean needsWaits() {
        return waiting || wall;
    }
}
