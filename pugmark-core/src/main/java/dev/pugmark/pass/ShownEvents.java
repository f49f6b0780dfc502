package dev.pugmark.pass;

import dev.pugmark.base.finding.Finding;
import dev.pugmark.recording.perfdata.Event;
import java.util.List;
import java.util.Map;

/**
 * How a profile shows the recorded events: those of a hybrid processor's kinds of core become parts of one.
 *
 * @param parts by recorded event; one that is not here is shown as it is
 */
public record ShownEvents(Map<Event, Part> parts, List<Finding> findings) {
    static final ShownEvents AS_RECORDED = new ShownEvents(Map.of(), List.of());

    /** {@code factor} makes the part's periods comparable with the other parts'. */
    public record Part(Event whole, double factor) {}

    public Event of(Event recorded) {
        Part part = parts.get(recorded);
        return part == null ? recorded : part.whole();
    }

    public double factorOf(Event recorded) {
        Part part = parts.get(recorded);
        return part == null ? 1 : part.factor();
    }

    public static long scaled(long period, double factor) {
        return factor == 1 ? period : Math.round(period * factor);
    }
}
