package dev.pugmark.machine.state;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.state.MachineListener.Moment;
import dev.pugmark.machine.state.MachineListener.Switch;
import dev.pugmark.machine.state.MachineListener.WakeUp;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.Header;
import dev.pugmark.recording.perfdata.RawRecord;
import dev.pugmark.recording.perfdata.Tracepoint;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.CallchainMarker;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.records.SampleType;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The one reader of context switches and wake-ups: the kernel's records of them, or else the scheduler's tracepoints. */
public final class Scheduler {
    /** A thread that can run has none of these. A higher bit marks preemption, and differs among kernels. */
    private static final long WAITING_STATES = 0xff;

    /** The bits of {@code common_flags} for a hard interrupt and an NMI. */
    private static final int IN_HARD_INTERRUPT = 0x48;

    private static final int IN_SOFT_INTERRUPT = 0x10;

    private final Header header;
    private final List<MachineListener> listeners;
    private final KernelState kernel;
    private final Int2IntOpenHashMap running = new Int2IntOpenHashMap();
    private @Nullable Boolean hasRecords;
    private @Nullable String wakeUpName;

    Scheduler(Header header, List<MachineListener> listeners, KernelState kernel) {
        this.kernel = kernel;
        this.header = header;
        this.listeners = listeners;
        running.defaultReturnValue(-1);
    }

    /** The thread that last came on a CPU; -1 if none is known to have. */
    public int threadOn(int cpu) {
        return running.get(cpu);
    }

    /** A SWITCH, SWITCH_CPU_WIDE or ITRACE_START. */
    void take(RawRecord record, Moment at) {
        Bytes content = record.content();
        if (record.type == RecordType.ITRACE_START) {
            announce(new Switch(Switch.Kind.TRACE_START, at, content.i32(8), content.i32(12), false));
            return;
        }
        hasRecords = true;
        if ((record.misc() & Misc.SWITCH_OUT) == 0) {
            announce(new Switch(Switch.Kind.IN, at, at.pid(), at.tid(), false));
            return;
        }
        boolean namesNext = record.type == RecordType.SWITCH_CPU_WIDE;
        announce(new Switch(
                (record.misc() & Misc.SWITCH_OUT_PREEMPT) != 0 ? Switch.Kind.PREEMPTED : Switch.Kind.OUT,
                at,
                namesNext ? content.i32(8) : -1,
                namesNext ? content.i32(12) : -1,
                false));
    }

    /** Only a tracepoint of which every hit was recorded tells what the scheduler did. */
    void take(Event event, Tracepoint tracepoint, SampleReader sample) {
        EventAttr attr = event.attr();
        if (!tracepoint.name().startsWith("sched_")
                || !attr.samples(SampleType.RAW)
                || !attr.samples(SampleType.TIME)
                || attr.is(AttrField.FREQ)
                || attr.get(AttrField.SAMPLE_PERIOD) > 1) {
            return;
        }
        Bytes raw = sample.bytes.slice(sample.rawAt, sample.rawSize);
        if (tracepoint.name().equals("sched_switch") && !hasRecords()) {
            takeSwitch(tracepoint, raw, sample);
        } else if (tracepoint.name().equals(wakeUpName()) || tracepoint.name().equals("sched_wakeup_new")) {
            int woken = (int) tracepoint.number("pid", raw);
            if (woken >= 0) {
                // The sample of a thread that is ending no longer names it.
                int waker = sample.tid == -1 ? (int) tracepoint.number("common_pid", raw) : sample.tid;
                WakeUp wakeUp = new WakeUp(
                        new Moment(sample.time, sample.cpu, sample.pid, waker), woken, originOf(raw.u8(2), sample));
                listeners.forEach(listener -> listener.wokeUp(wakeUp));
            }
        }
    }

    /**
     * A packet to this machine is received in a soft interrupt, which the sender runs before its send returns. The stack
     * then has the receiving of queued packets inside the sending.
     */
    private WakeUp.Origin originOf(int flags, SampleReader sample) {
        if ((flags & IN_HARD_INTERRUPT) != 0) {
            return WakeUp.Origin.INTERRUPT;
        } else if ((flags & IN_SOFT_INTERRUPT) == 0) {
            return WakeUp.Origin.THREAD;
        }
        WakeUp.Origin origin = WakeUp.Origin.UNCLEAR;
        boolean isReceiving = false;
        for (int i = 0; i < sample.callchainLength && sample.callchain(i) != CallchainMarker.USER; i++) {
            long address = sample.callchain(i);
            Mapping mapping = kernel.space().find(address);
            Symbol symbol = mapping == null
                    ? null
                    : mapping.image().locateCall(mapping.offsetOf(address)).symbol();
            if (symbol != null) {
                if (isReceiving && symbol.name().startsWith("__dev_queue_xmit")) {
                    return WakeUp.Origin.THREAD;
                }
                isReceiving |= symbol.name().startsWith("process_backlog");
                origin = WakeUp.Origin.INTERRUPT;
            }
        }
        return origin;
    }

    private void takeSwitch(Tracepoint tracepoint, Bytes raw, SampleReader sample) {
        int previous = (int) tracepoint.number("prev_pid", raw);
        int next = (int) tracepoint.number("next_pid", raw);
        long state = tracepoint.number("prev_state", raw);
        if (previous >= 0 && next >= 0 && state >= 0) {
            Switch.Kind kind = (state & WAITING_STATES) == 0 ? Switch.Kind.PREEMPTED : Switch.Kind.OUT;
            announce(new Switch(kind, new Moment(sample.time, sample.cpu, sample.pid, previous), -1, next, true));
            announce(new Switch(Switch.Kind.IN, new Moment(sample.time, sample.cpu, -1, next), -1, next, true));
        }
    }

    private void announce(Switch change) {
        if (change.nextTid() != -1) {
            running.put(change.at().cpu(), change.nextTid());
        }
        for (MachineListener listener : listeners) {
            listener.switched(change);
        }
    }

    private boolean hasRecords() {
        if (hasRecords == null) {
            hasRecords = header.events().list().stream()
                    .anyMatch(event -> event.attr().is(AttrField.CONTEXT_SWITCH));
        }
        return hasRecords;
    }

    /** Both tell of each wake-up, but only the first always fires in the waker. */
    private String wakeUpName() {
        if (wakeUpName == null) {
            wakeUpName = header.events().list().stream()
                            .map(header::tracepointOf)
                            .anyMatch(found -> found != null && found.name().equals("sched_waking"))
                    ? "sched_waking"
                    : "sched_wakeup";
        }
        return wakeUpName;
    }
}
