package dev.pugmark.counters;

/**
 * One event's count. When there are more events than hardware counters they take turns, and an event runs for only part
 * of the time that it is enabled. Immutable.
 */
public final class Count {
    private final String event;
    private final long counted;
    private final long enabledNanos;
    private final long runningNanos;

    Count(String event, long counted, long enabledNanos, long runningNanos) {
        this.event = event;
        this.counted = counted;
        this.enabledNanos = enabledNanos;
        this.runningNanos = runningNanos;
    }

    /** {@return the event's name} */
    public String event() {
        return event;
    }

    /** {@return the events seen while it ran} */
    public long counted() {
        return counted;
    }

    /** {@return how long it was enabled; for a thread, only while the thread was on a CPU} */
    public long enabledNanos() {
        return enabledNanos;
    }

    /** {@return how much of that time it was counting} */
    public long runningNanos() {
        return runningNanos;
    }

    /** {@return the count over the whole time enabled: exact, unless {@link #isEstimate}} */
    public long value() {
        return isEstimate() && runningNanos > 0 ? Math.round((double) counted * enabledNanos / runningNanos) : counted;
    }

    /**
     * {@return whether the event missed some of the time, so that {@link #value} is scaled up, or 0 if it never ran}
     */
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
