package dev.pugmark.sql;

import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.SampleType;
import java.util.Collection;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The rows of {@code samples} that are wanted. Others are dropped before they are named or unwound.
 *
 * @param events null for all
 * @param needsTime whether a sample must have a time, from {@code from} to {@code to} with both included
 */
public record SampleSelection(@Nullable Set<String> events, boolean needsTime, long from, long to)
        implements java.io.Serializable {
    public static final SampleSelection ALL = new SampleSelection(null, false, Long.MIN_VALUE, Long.MAX_VALUE);

    public SampleSelection onlyEvents(Collection<String> names) {
        Set<String> both = new TreeSet<>(names);
        if (events != null) {
            both.retainAll(events);
        }
        return new SampleSelection(both, needsTime, from, to);
    }

    public SampleSelection onlyTimes(long first, long last) {
        return new SampleSelection(events, true, Math.max(from, first), Math.min(to, last));
    }

    boolean allows(ResolvedSample sample) {
        long time = sample.fields().time;
        return (events == null || events.contains(sample.event().name()))
                && (!needsTime || (sample.layout().has(SampleType.TIME) && time >= from && time <= to));
    }

    /** Whether the header alone shows that no sample is wanted. */
    boolean excludesAll(PerfData data) {
        // A pipe can declare events later, and a PMU of its own can be a trace, whose events are made as it is decoded.
        return events != null
                && !data.form().equals("pipe")
                && data.header().events().list().stream()
                        .allMatch(event ->
                                event.attr().type() <= EventAttr.TYPE_BREAKPOINT && !events.contains(event.name()));
    }
}
