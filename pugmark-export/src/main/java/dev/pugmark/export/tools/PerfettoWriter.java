package dev.pugmark.export.tools;

import dev.pugmark.base.text.Printable;
import dev.pugmark.export.stacks.Numbering;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.Map;

/** Writes the packets of a Perfetto trace, all in one sequence. The numbers are those of perfetto_trace.proto. */
final class PerfettoWriter {
    /** TrackEvent.Type. */
    enum Type {
        BEGIN(1),
        END(2),
        INSTANT(3);

        private final int number;

        Type(int number) {
            this.number = number;
        }
    }

    // The fields of TracePacket.
    static final int DEFAULTS = 59;
    static final int PERF_SAMPLE = 66;
    private static final int TIMESTAMP = 8;
    private static final int SEQUENCE_ID = 10;
    private static final int TRACK_EVENT = 11;
    private static final int INTERNED_DATA = 12;
    private static final int SEQUENCE_FLAGS = 13;
    private static final int TRACK_DESCRIPTOR = 60;

    private static final int STATE_CLEARED = 1;
    private static final int NEEDS_STATE = 2;
    private static final int EVENT_NAMES = 2;
    private static final int ANNOTATION_NAMES = 3;
    private static final int ANNOTATION_VALUES = 29;

    private final OutputStream out;
    private final Message trace = new Message();
    private final Message packet = new Message();
    private final Message event = new Message();
    private final Message annotation = new Message();
    private final Numbering<String> eventNames = new Numbering<>();
    private final Numbering<String> annotationNames = new Numbering<>();
    private final Numbering<String> annotationValues = new Numbering<>();
    private final Numbering<String> tracks = new Numbering<>();
    /** By track, the name that it was last described with. */
    private final Map<Long, String> trackNames = new HashMap<>();

    /** {@code defaults} is a TracePacketDefaults. */
    PerfettoWriter(OutputStream out, Message defaults) {
        this.out = out;
        trace.message(
                1,
                packet.number(SEQUENCE_ID, 1)
                        .number(SEQUENCE_FLAGS, STATE_CLEARED)
                        .message(DEFAULTS, defaults));
    }

    /** The track of a thread. One that is not known, or idle, has no id, and {@code key} tells it from others. */
    long threadTrack(int pid, int tid, String comm, int cpu) {
        String name = Printable.of(comm);
        if (tid <= 0 || pid <= 0) {
            return track(0, name + (tid > 0 ? " " + tid : tid >= -1 && cpu >= 0 ? " on CPU " + cpu : ""));
        }
        long process = tracks.of("process " + pid) + 1L;
        if ((pid == tid || !trackNames.containsKey(process)) && !name.equals(trackNames.put(process, name))) {
            describe(new Message()
                    .number(1, process)
                    .message(3, new Message().number(1, pid).text(6, name)));
        }
        long thread = tracks.of("thread " + pid + " " + tid) + 1L;
        if (!name.equals(trackNames.put(thread, name))) {
            describe(new Message()
                    .number(1, thread)
                    .message(4, new Message().number(1, pid).number(2, tid).text(5, name)));
        }
        return thread;
    }

    /** A track beside a thread's own; with a parent of 0, at the top. */
    long track(long parent, String name) {
        long track = tracks.of(parent + " " + name) + 1L;
        if (trackNames.put(track, name) == null) {
            Message descriptor = new Message().number(1, track).text(2, name);
            describe(parent == 0 ? descriptor : descriptor.number(5, parent));
        }
        return track;
    }

    /** Starts an event, to which arguments can be added before it is sent {@link #at} its time. */
    PerfettoWriter event(Type type, long track) {
        event.clear().number(9, type.number).number(11, track);
        return this;
    }

    PerfettoWriter named(String name) {
        event.number(10, intern(EVENT_NAMES, eventNames, name));
        return this;
    }

    PerfettoWriter with(String argument, long value) {
        event.message(4, annotationOf(argument).number(4, value));
        return this;
    }

    /** Leaves an empty value out. */
    PerfettoWriter with(String argument, String value) {
        if (!value.isEmpty()) {
            event.message(4, annotationOf(argument).text(6, value));
        }
        return this;
    }

    /** For a long value that many events have, which is then written once. */
    PerfettoWriter withShared(String argument, String value) {
        long id = intern(ANNOTATION_VALUES, annotationValues, value);
        event.message(4, annotationOf(argument).number(17, id));
        return this;
    }

    /** An arrow leads from this event to the one that {@linkplain #endingFlow ends} the flow. */
    PerfettoWriter startingFlow(long flow) {
        event.fixed64(47, flow);
        return this;
    }

    PerfettoWriter endingFlow(long flow) {
        event.fixed64(48, flow);
        return this;
    }

    private Message annotationOf(String argument) {
        return annotation.clear().number(1, intern(ANNOTATION_NAMES, annotationNames, argument));
    }

    void at(long time) {
        send(time, TRACK_EVENT, event);
    }

    void send(long time, int field, Message content) {
        add(packet.clear().number(TIMESTAMP, time).message(field, content));
    }

    /** The id of a string in a table of InternedData, to which it is added if it is new. */
    long intern(int table, Numbering<String> known, String text) {
        int count = known.size();
        long id = known.of(text) + 1L;
        if (id > count) {
            define(table, new Message().number(1, id).text(2, text));
        }
        return id;
    }

    /** Adds an entry to a table of InternedData. */
    void define(int table, Message entry) {
        add(packet.clear().message(INTERNED_DATA, new Message().message(table, entry)));
    }

    void finish() {
        trace.flushTo(out);
    }

    private void describe(Message descriptor) {
        add(packet.clear().message(TRACK_DESCRIPTOR, descriptor));
    }

    private void add(Message content) {
        trace.message(1, content.number(SEQUENCE_ID, 1).number(SEQUENCE_FLAGS, NEEDS_STATE))
                .flushIfLarge(out);
    }
}
