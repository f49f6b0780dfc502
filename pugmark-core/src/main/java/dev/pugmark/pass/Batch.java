package dev.pugmark.pass;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.machine.state.Task;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.trace.samples.TraceSample;
import org.jspecify.annotations.Nullable;

/** Samples that one worker handles in one go. They stay in the recording's own bytes. */
final class Batch {
    static final int CAPACITY = 1024;

    final Bytes[] bytes = new Bytes[CAPACITY];
    final int[] at = new int[CAPACITY];
    final Event[] events = new Event[CAPACITY];
    final Task[] tasks = new Task[CAPACITY];
    final @Nullable Extra[] extras = new Extra[CAPACITY];
    int size;

    /** Set, instead of the bytes, for the samples that are made from a hardware trace. */
    @Nullable
    TraceSample @Nullable [] traced;

    /** Hands their memory back. */
    @Nullable
    Runnable onDone;

    /**
     * What only the order of the records can tell about a sample.
     *
     * @param event the member of a group that it stands for, with that counter's growth as {@code period}
     * @param deferred the CALLCHAIN_DEFERRED record with its user frames
     */
    record Extra(
            Event event,
            long period,
            @Nullable Bytes deferred,
            @Nullable Wait waited) {
        /** Marks a {@link SideRecord}, and has its time as {@code period}. */
        static Extra ofSideRecord(Event event, long time) {
            return new Extra(event, time, Bytes.EMPTY);
        }

        @SuppressWarnings("ReferenceEquality")
        boolean isOfSideRecord() {
            return deferred == Bytes.EMPTY;
        }

        Extra(Event event, long period, @Nullable Bytes deferred) {
            this(event, period, deferred, null);
        }
    }

    void add(TraceSample sample, Event event) {
        if (traced == null) {
            traced = new TraceSample[CAPACITY];
        }
        traced[size] = sample;
        events[size++] = event;
    }

    void add(Bytes window, int recordAt, Event event, Task task, @Nullable Extra extra) {
        bytes[size] = window;
        at[size] = recordAt;
        events[size] = event;
        tasks[size] = task;
        extras[size++] = extra;
    }
}
