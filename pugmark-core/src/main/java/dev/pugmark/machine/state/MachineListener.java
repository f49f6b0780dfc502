package dev.pugmark.machine.state;

import dev.pugmark.recording.perfdata.RawRecord;
import dev.pugmark.recording.perfdata.Tracepoint;
import dev.pugmark.recording.perfdata.WaitNotes;
import dev.pugmark.recording.records.MmapRecord;
import dev.pugmark.recording.records.SampleReader;

/** Hears what happens in a recording, in the order of time, and after the {@link Machine} has taken it in. */
public interface MachineListener {
    /** Before the first record. The machine may be asked about the present moment during any later call. */
    default void began(Machine machine) {}

    default void mapped(MmapRecord mmap) {}

    default void threadChanged(ThreadChange change) {}

    default void switched(Switch change) {}

    default void wokeUp(WakeUp wakeUp) {}

    /** {@code fields} is valid only during the call. */
    default void hit(Tracepoint tracepoint, SampleReader fields) {}

    /** Our recorder has looked at a blocked thread. Only a pass that takes no samples tells of this. */
    default void lookedAt(int tid, WaitNotes.Look look) {}

    /** Every record but a sample, for those that have no event of their own here. */
    default void recorded(RawRecord record, long time) {}

    /** {@code time} is that of the last record. */
    default void ended(long time) {}

    /** When and where a record was written, and by which thread. The time is 0 in one that a tool made up. */
    record Moment(long time, int cpu, int pid, int tid) {}

    /** A thread was made, got a name, or ended. */
    record ThreadChange(ThreadChange.Kind kind, int pid, int tid, Moment at) {
        /** Which of them. */
        public enum Kind {
            FORKED,
            NAMED,
            EXITED
        }
    }

    /**
     * The thread of {@code at} left its CPU or came on it.
     *
     * @param nextTid with {@code nextPid}, what runs on that CPU from now on; -1 if that was not recorded
     * @param isTracepoint whether it is from sched:sched_switch, which also names threads that were not recorded
     */
    record Switch(Switch.Kind kind, Moment at, int nextPid, int nextTid, boolean isTracepoint) {
        /** Which way it went. */
        public enum Kind {
            IN,
            /** To wait. Kernels before 4.17 do not tell this from {@link #PREEMPTED}. */
            OUT,
            PREEMPTED,
            /** No switch: a trace has started, in a thread that runs. */
            TRACE_START
        }

        public boolean leaves() {
            return kind == Switch.Kind.OUT || kind == Switch.Kind.PREEMPTED;
        }
    }

    /** The thread of {@code at}, or an interrupt in it, made another ready to run. */
    record WakeUp(Moment at, int wokenTid, Origin origin) {
        /** Whose doing it was. */
        public enum Origin {
            THREAD,
            INTERRUPT,
            /** A soft interrupt with no stack to tell whether it only delivered what the thread sent over loopback. */
            UNCLEAR
        }

        public boolean isByInterrupt() {
            return origin != Origin.THREAD;
        }
    }
}
