package dev.pugmark.counters;

/**
 * One event's count. When there are more events than hardware counters they take turns, and an event runs for only part
 * of the time that it is enabled.
 *
 * @param event the event's name
 * @param counted the events seen while it ran
 * @param enabledNanos how long it was enabled; for a thread, only while the thread was on a CPU
 * @param runningNanos how much of that time it was counting
 */
public record Count(String event, long counted, long enabledNanos, long runningNanos) {
    /** The count over the whole time enabled: exact, unless {@link #isEstimate}. */
    public long value() {
        return isEstimate() && runningNanos > 0 ? Math.round((double) counted * enabledNanos / runningNanos) : counted;
    }

    /** Whether the event missed some of the time, so that {@link #value} is scaled up, or 0 if it never ran. */
    public boolean isEstimate() {
        return runningNanos < enabledNanos;
    }

    @Override
    public String toString() {
        if (!isEstimate()) {
            return event + "=" + counted;
        }
        return runningNanos == 0
                ? event + " not counted"
                : event + "~" + value() + " (estimated from " + 100 * runningNanos / enabledNanos + "% of the time)";
    }
}
