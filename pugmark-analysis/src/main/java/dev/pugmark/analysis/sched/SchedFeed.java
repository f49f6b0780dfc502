package dev.pugmark.analysis.sched;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.machine.state.Machine;
import dev.pugmark.machine.state.MachineListener;
import dev.pugmark.machine.state.Task;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.recording.perfdata.RawRecord;
import dev.pugmark.recording.perfdata.Tracepoint;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.tracepoint.TracepointFields;
import dev.pugmark.recording.tracepoint.TracepointText;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Follows each thread and CPU through the scheduler's tracepoints. Subscribe it to a pass. */
public final class SchedFeed implements MachineListener {
    public static final String SWITCH = "sched_switch";

    private static final int COMMON_PID_AT = 4;
    private static final int FORK_TID_AT = 16;
    private static final int FORK_PARENT_AT = 20;

    /** The last switch of a CPU. */
    private record Arrival(SchedThread thread, long time) {}

    private final OpenRecording recording;
    private final SchedListener listener;
    private final Int2ObjectOpenHashMap<SchedThread> threads = new Int2ObjectOpenHashMap<>();
    private final Int2ObjectOpenHashMap<SchedThread> idleThreads = new Int2ObjectOpenHashMap<>();
    private final Int2ObjectOpenHashMap<Arrival> arrivals = new Int2ObjectOpenHashMap<>();
    private final Map<Long, Character> stateLetters = new HashMap<>();
    private @Nullable Machine machine;
    private long switches;
    private long unmatched;
    private boolean hasWakeUps;

    public SchedFeed(OpenRecording recording, SchedListener listener) {
        this.recording = recording;
        this.listener = listener;
    }

    @Override
    public void began(Machine following) {
        machine = following;
    }

    @Override
    public void threadChanged(ThreadChange change) {
        if (change.tid() <= 0) {
            return;
        } else if (change.kind() == ThreadChange.Kind.FORKED) {
            threads.remove(change.tid());
        }
        SchedThread thread = thread(change.pid(), change.tid(), -1);
        thread.hasExited = change.kind() == ThreadChange.Kind.EXITED;
    }

    @Override
    public void recorded(RawRecord record, long time) {
        SchedThread child =
                record.type == RecordType.FORK ? threads.get(record.content().i32(FORK_TID_AT)) : null;
        if (child != null) {
            child.parent = record.content().i32(FORK_PARENT_AT);
        }
    }

    @Override
    public void wokeUp(WakeUp wakeUp) {
        Moment at = wakeUp.at();
        SchedThread woken = thread(-1, wakeUp.wokenTid(), at.cpu());
        hasWakeUps = true;
        if (woken.readyAt == 0 && !woken.isRunning) {
            woken.readyAt = at.time();
        }
        listener.woke(thread(at.pid(), at.tid(), at.cpu()), woken, at.cpu(), at.time());
    }

    @Override
    public void hit(Tracepoint tracepoint, SampleReader sample) {
        if (!tracepoint.system().equals("sched") || sample.rawSize == 0) {
            return;
        }
        Bytes raw = sample.bytes.slice(sample.rawAt, sample.rawSize);
        switch (tracepoint.name()) {
            case SWITCH -> takeSwitch(tracepoint, raw, sample);
            case "sched_stat_runtime" ->
                listener.charged(
                        thread(-1, (int) tracepoint.number("pid", raw), sample.cpu),
                        sample.cpu,
                        tracepoint.number("runtime", raw));
            case "sched_migrate_task" ->
                listener.migrated(new SchedListener.Migration(
                        thread(sample.pid, raw.i32(COMMON_PID_AT), sample.cpu),
                        thread(-1, (int) tracepoint.number("pid", raw), sample.cpu),
                        sample.cpu,
                        sample.time,
                        (int) tracepoint.number("orig_cpu", raw),
                        (int) tracepoint.number("dest_cpu", raw)));
            default -> {}
        }
    }

    @Override
    public void ended(long time) {
        String name = recording.input().name();
        if (switches == 0) {
            throw new PugmarkException(name + " has no samples of sched:sched_switch with their fields. Record with"
                    + " pugmark sched record"
                    + (recording.hasWaits() ? "; report --off-cpu shows the waits that it has" : ""));
        }
        if (unmatched > 0) {
            recording
                    .findings()
                    .add(FindingKind.SAMPLES_LOST
                            .that(name, " lacks the switch before " + unmatched + " of its " + switches)
                            .consequence(", so those turns and their waits count as 0")
                            .remedy(". Record all CPUs with pugmark sched record, and larger buffers (-m) if records"
                                    + " were lost"));
        }
        if (!hasWakeUps) {
            recording
                    .findings()
                    .add(FindingKind.FIELD_ABSENT
                            .that(name, " has no wake-ups")
                            .consequence(", so only a preempted thread has a delay")
                            .remedy(". Record with pugmark sched record"));
        }
    }

    private void takeSwitch(Tracepoint tracepoint, Bytes raw, SampleReader sample) {
        if (sample.cpu < 0) {
            throw new PugmarkException(recording.input().name()
                    + " does not say on which CPU each switch was. Record with pugmark sched record");
        }
        int previousTid = (int) tracepoint.number("prev_pid", raw);
        SchedThread previous = thread(previousTid == sample.tid ? sample.pid : -1, previousTid, sample.cpu);
        SchedThread next = thread(-1, (int) tracepoint.number("next_pid", raw), sample.cpu);
        String nextComm = TracepointFields.text(tracepoint, "next_comm", raw);
        if (previous.comm.startsWith(":")) {
            previous.comm = TracepointFields.text(tracepoint, "prev_comm", raw);
        }
        next.comm = next.comm.startsWith(":") ? nextComm : next.comm;
        Arrival last = arrivals.put(sample.cpu, new Arrival(next, sample.time));
        boolean wasSeen = last != null && last.thread == previous;
        switches++;
        unmatched += last == null || wasSeen ? 0 : 1;
        long start = last != null && wasSeen ? last.time : sample.time;
        char state = previous.tid == 0 ? 'I' : letterOf(tracepoint, raw);
        listener.left(new SchedListener.Turn(
                previous,
                sample.cpu,
                start,
                sample.time,
                wasSeen ? since(previous.leftAt, start) : 0,
                previous.leftAs,
                wasSeen ? since(previous.readyAt, start) : 0,
                state,
                nextComm,
                next.tid));
        previous.isRunning = false;
        previous.leftAt = sample.time;
        previous.leftAs = state;
        previous.readyAt = state == 'R' || previous.tid == 0 ? sample.time : 0;
        // One that arrives twice has lost the switch between, and was not ready all that time.
        if (next.isRunning) {
            next.readyAt = 0;
            next.leftAt = 0;
        }
        boolean isFirstSight = !next.isRunning && next.leftAt == 0 && next.readyAt == 0;
        next.isRunning = true;
        listener.arrived(next, sample.cpu, isFirstSight ? sample.time : next.readyAt, sample.time);
    }

    private static long since(long moment, long time) {
        return moment == 0 ? 0 : Math.max(0, time - moment);
    }

    /** The bits differ among kernels, so the recorded format is asked to print a switch that has only its state. */
    private char letterOf(Tracepoint tracepoint, Bytes raw) {
        long state = tracepoint.number("prev_state", raw);
        Tracepoint.Field field = tracepoint.field("prev_state");
        if (field != null && state >= 0 && !stateLetters.containsKey(state)) {
            byte[] bare = new byte[raw.length()];
            System.arraycopy(raw.toArray(field.offset(), field.size()), 0, bare, field.offset(), field.size());
            Matcher letter = Pattern.compile("prev_state=([A-Za-z])")
                    .matcher(new TracepointText(tracepoint).of(Bytes.copyOf(bare, raw.order(), "a switch"), _ -> null));
            stateLetters.put(state, letter.find() ? letter.group(1).charAt(0) : state == 0 ? 'R' : '?');
        }
        return stateLetters.getOrDefault(state, '?');
    }

    private SchedThread thread(int pid, int tid, int cpu) {
        Int2ObjectOpenHashMap<SchedThread> known = tid == 0 ? idleThreads : threads;
        SchedThread thread = known.get(tid == 0 ? cpu : tid);
        if (thread == null) {
            thread = new SchedThread(tid);
            known.put(tid == 0 ? cpu : tid, thread);
        }
        Task task = requireNonNull(machine).task(pid, tid, Misc.KERNEL);
        thread.pid = task.pid();
        if (thread.comm.isEmpty() || !task.comm().startsWith(":")) {
            thread.comm = task.comm();
        }
        return thread;
    }
}
