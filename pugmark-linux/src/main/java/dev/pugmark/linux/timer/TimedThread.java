package dev.pugmark.linux.timer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.pugmark.linux.host.CpuTime;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.machine.identity.TaskStat;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** One thread that the timer visits. The timer's thread and the one that holds it take turns. */
final class TimedThread {
    /** What a visit found. */
    enum Seen {
        /** It has not run since the last. */
        UNCHANGED,
        /** It has run, and cannot be stopped now. */
        ACTIVE,
        TRACED_BY_ANOTHER,
        /** It is to be sampled, and released. */
        WORKING,
        ENDED
    }

    /** How long the timer's thread may have had its CPU before it reads the time. */
    private static final long WAKE_UP_NANOS = 50_000;

    /** A new process is likely to be in an exec, and a setuid program that starts while it is held gets no rights. */
    private static final long YOUNGEST_STOPPED = 1_000_000;

    /** As a number of waits since the last visit: with more than one, the present wait counts as having begun only now. */
    private static final long BEGINS_NOW = 2;

    final TimedProcess process;
    final int tid;
    private final TimerRecords records;
    private final FileChannel statistics;
    private final FileChannel status;
    private final SwitchEstimator switches;
    private final SampleWeigher weigher;
    private String name;
    private int execs;
    private long turns;
    private long timesBlocked;

    /** The turns less the switches, while it is off a CPU. On one it has a turn more. */
    private long offCpuBalance;

    private long visitTime;
    private long blocksAtVisit;
    private CpuTime atVisit;
    private long givenToCalls;
    private boolean wasOnCpu;
    private boolean isAwaitingStop;
    private boolean isHeld;
    private boolean hasEnded;
    private boolean hasLongTransfers;
    private long leftAloneUntil = System.nanoTime();

    /** With {@code isNew} it is announced, and its time so far counts. */
    TimedThread(TimedProcess process, int tid, boolean isNew, long interval, TimerRecords records, ByteBuffer scratch)
            throws IOException {
        this.process = process;
        this.tid = tid;
        execs = process.execs();
        this.records = records;
        Path folder = Path.of("/proc/" + process.pid + "/task/" + tid);
        statistics = FileChannel.open(folder.resolve("schedstat"));
        FileChannel opened = null;
        CpuTime used;
        ThreadStatus first;
        try {
            status = opened = FileChannel.open(folder.resolve("status"));
            used = used(scratch);
            first = status(scratch);
            if (first.hasEnded()) {
                throw new IOException("it has ended");
            }
        } catch (IOException e) {
            try (statistics;
                    FileChannel _ = opened) {
                throw e;
            }
        }
        atVisit = used;
        givenToCalls = isNew ? 0 : systemTime();
        name = first.name();
        turns = used.turns();
        timesBlocked = first.timesBlocked();
        long time = records.now();
        if (isNew) {
            records.began(process.pid, tid, tid == process.pid ? process.parent : process.pid, time);
        }
        switches = new SwitchEstimator((misc, at) -> records.switched(process.pid, tid, misc, at), time, used);
        weigher = new SampleWeigher(interval, isNew ? 0 : used.ran());
        if (isNew) {
            records.named(process.pid, tid, false, switches.after(time));
        }
        if (!first.isRunnable()) {
            process.refreshIfDue(tid, first);
            switches.advance(records.now(), used, BEGINS_NOW, true);
        }
    }

    /** {@code due} is when the timer woke for this round of visits. */
    synchronized Seen visit(long due, ByteBuffer scratch, boolean mayStop) {
        try {
            if (isAwaitingStop) {
                // On a busy machine this takes long, and time that is not accounted for soon passes as running.
                if (blocksAtVisit == 0 && !switches.isBlocked()) {
                    switches.skipTo(records.earliest());
                    switches.advanceWhileWaiting(due, used(scratch));
                }
                return Seen.ACTIVE;
            }
            visitTime = due;
            CpuTime used = used(scratch);
            if (switches.isBlocked() && used.turns() == turns) {
                switches.skipTo(due);
                weigher.missed(due, used.ran());
                return Seen.UNCHANGED;
            }
            ThreadStatus state = status(scratch);
            return isHeld && state.isHeld() ? Seen.ACTIVE : visitActive(used, state, scratch, mayStop);
        } catch (IOException gone) {
            return end();
        }
    }

    /** The thread has stopped. Gives the time of its sample and what that stands for; null if it gets none. */
    synchronized @Nullable Moment stopped(ByteBuffer scratch, boolean isInCall, boolean hasNotWorked) {
        isAwaitingStop = false;
        try {
            CpuTime used = used(scratch);
            long now = records.now();
            boolean hasKeptItsCpu = wasOnCpu && used.turns() == atVisit.turns();
            advance(now, used, blocksAtVisit, false);
            timesBlocked++; // The stop is one.
            // One that has waited for longer stands where it was woken or gave way, which is no random place.
            boolean gaveWayToUs = used.waited() - atVisit.waited() < now - visitTime + WAKE_UP_NANOS;
            // The scheduler likes to take a CPU away at the end of a call, so those stops count only as far as is due.
            boolean isUndue = isInCall && !hasKeptItsCpu && givenToCalls >= systemTime();
            if (hasNotWorked || !(wasOnCpu || gaveWayToUs)) {
                weigher.missed(visitTime, used.ran());
                return null;
            } else if (isUndue) {
                return null;
            }
            if (execs != process.execs()) {
                execs = process.execs();
                weigher.restart(used.ran());
            }
            long weight = weigher.weigh(visitTime, used.ran());
            givenToCalls += isInCall ? weight : 0;
            return new Moment(switches.after(now), weight);
        } catch (IOException gone) {
            return null;
        }
    }

    synchronized void released(long pauseNanos) {
        isAwaitingStop = false;
        isHeld = false;
        hasLongTransfers |= pauseNanos > 0;
        leftAloneUntil = System.nanoTime() + pauseNanos;
    }

    synchronized void close() {
        try (statistics;
                status) {
            hasEnded = true;
        } catch (IOException e) {
            // Nothing was written to them.
        }
    }

    /** The time of a sample, and the nanoseconds that it stands for. */
    record Moment(long time, long weight) {}

    private Seen visitActive(CpuTime before, ThreadStatus state, ByteBuffer scratch, boolean mayStop)
            throws IOException {
        boolean hasNewCode = !state.hasEnded() && process.refreshIfDue(tid, state);
        long now = records.now();
        long blocks = Math.max(0, state.timesBlocked() - timesBlocked);
        timesBlocked = state.timesBlocked();
        if (state.hasEnded()) {
            advance(now, before, 0, false);
            return end();
        }
        long balance = before.turns() - state.timesBlocked() - state.timesPreempted();
        wasOnCpu = state.isRunnable() && balance > offCpuBalance;
        // One that has been woken inside a long transfer would be cut short there, for no sample.
        boolean isWanted = mayStop
                && !isHeld
                && before.ran() >= YOUNGEST_STOPPED
                && System.nanoTime() - leftAloneUntil >= 0
                && (wasOnCpu || blocks == 0 || !hasLongTransfers);
        if (state.isRunnable() && isWanted && !state.isTraced()) {
            rename(state, now);
            blocksAtVisit = blocks;
            atVisit = before;
            isAwaitingStop = true;
            isHeld = true;
            return Seen.WORKING;
        }
        // It may have run on between the two files. If it has blocked again since, the next visit must see that.
        CpuTime used = state.isRunnable() ? before : used(scratch);
        // The wait's stack needs the new mappings.
        advance(now, used, hasNewCode && blocks == 1 ? BEGINS_NOW : blocks, !state.isRunnable());
        turns = before.turns();
        offCpuBalance = !state.isRunnable() && used.turns() == before.turns() ? balance : offCpuBalance;
        rename(state, now);
        if (!mayStop) {
            weigher.weigh(now, used.ran());
        } else if (!state.isRunnable() && !isHeld && System.nanoTime() - leftAloneUntil >= 0) {
            weigher.missed(visitTime, used.ran());
        }
        return state.isRunnable() && isWanted ? Seen.TRACED_BY_ANOTHER : Seen.ACTIVE;
    }

    private void rename(ThreadStatus state, long now) {
        if (!state.name().equals(name)) {
            name = state.name();
            records.named(process.pid, tid, false, now);
        }
    }

    private void advance(long now, CpuTime used, long blocks, boolean isBlocked) {
        if (blocks > 0 || switches.isBlocked()) {
            weigher.blocked();
        }
        switches.skipTo(records.earliest());
        switches.advance(now, used, blocks, isBlocked);
        turns = used.turns();
    }

    private Seen end() {
        if (!hasEnded) {
            records.ended(process.pid, tid, process.parent, switches.end(records.now()));
            close();
        }
        return Seen.ENDED;
    }

    /** The kernel's own estimate of its time for this thread, in nanoseconds. */
    private long systemTime() {
        return new TaskStat(KernelFiles.text("/proc/" + process.pid + "/task/" + tid + "/stat"))
                .nanos(TaskStat.SYSTEM_TIME);
    }

    private CpuTime used(ByteBuffer scratch) throws IOException {
        statistics.read(scratch.clear(), 0);
        return CpuTime.parse(scratch);
    }

    private ThreadStatus status(ByteBuffer scratch) throws IOException {
        status.read(scratch.clear(), 0);
        byte[] text = new byte[scratch.flip().remaining()];
        scratch.get(text);
        return new ThreadStatus(new String(text, ISO_8859_1));
    }
}
