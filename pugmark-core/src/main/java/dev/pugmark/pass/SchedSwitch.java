package dev.pugmark.pass;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.Header;
import dev.pugmark.recording.perfdata.Tracepoint;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.SampleType;
import org.jspecify.annotations.Nullable;

/**
 * Reads the data of the tracepoint sched:sched_switch.
 *
 * @param event its index in the recording
 */
record SchedSwitch(int event, Tracepoint.Field previousTid, Tracepoint.Field previousState, Tracepoint.Field nextTid) {
    /** A thread that can run has none of these. A higher bit marks preemption, and differs among kernels. */
    private static final long WAITING_STATES = 0xff;

    /** Null unless the recording has every switch of it, with its data and time. */
    static @Nullable SchedSwitch in(Header header) {
        for (Event event : header.events().list()) {
            Tracepoint tracepoint = header.tracepointOf(event);
            EventAttr attr = event.attr();
            if (tracepoint != null
                    && tracepoint.name().equals("sched_switch")
                    && attr.samples(SampleType.RAW)
                    && attr.samples(SampleType.TIME)
                    && !attr.is(AttrField.FREQ)
                    && attr.get(AttrField.SAMPLE_PERIOD) <= 1) {
                Tracepoint.Field previous = number(tracepoint, "prev_pid");
                Tracepoint.Field state = number(tracepoint, "prev_state");
                Tracepoint.Field next = number(tracepoint, "next_pid");
                return previous == null || state == null || next == null
                        ? null
                        : new SchedSwitch(event.index(), previous, state, next);
            }
        }
        return null;
    }

    boolean fits(Bytes raw) {
        return has(raw, previousTid) && has(raw, previousState) && has(raw, nextTid);
    }

    int previous(Bytes raw) {
        return (int) valueOf(raw, previousTid);
    }

    int next(Bytes raw) {
        return (int) valueOf(raw, nextTid);
    }

    boolean wasPreempted(Bytes raw) {
        return (valueOf(raw, previousState) & WAITING_STATES) == 0;
    }

    private static boolean has(Bytes raw, Tracepoint.Field field) {
        return raw.contains(field.offset(), field.size());
    }

    private static long valueOf(Bytes raw, Tracepoint.Field field) {
        return raw.unsigned(field.offset(), field.size());
    }

    private static Tracepoint.@Nullable Field number(Tracepoint tracepoint, String name) {
        for (Tracepoint.Field field : tracepoint.fields()) {
            if (field.name().equals(name) && (field.size() == Integer.BYTES || field.size() == Long.BYTES)) {
                return field;
            }
        }
        return null;
    }
}
