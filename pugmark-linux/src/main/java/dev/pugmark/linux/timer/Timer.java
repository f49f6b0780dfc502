package dev.pugmark.linux.timer;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.bytes.Failures;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.sys.ShortSlices;
import dev.pugmark.recording.records.AttrField;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Visits a family's threads at random moments, and has those that are working sampled. A thread is held only for its
 * sample, so that signals, debuggers and job control work as ever.
 */
public final class Timer implements AutoCloseable {
    private static final int IDLE_VISITS_AT_A_TIME = 16;

    /** How long a transfer that we have cut short gets to finish, once the recording is over. */
    private static final long GRACE_NANOS = 2_000_000_000;

    private final TimerEvents events;
    private final TimerRecords records;
    private final long interval;
    private final Family family;
    private final ArrayDeque<TimedThread> active = new ArrayDeque<>();
    private final ArrayDeque<TimedThread> idle = new ArrayDeque<>();
    private final ByteBuffer scratch = ByteBuffer.allocateDirect(1 << 16);
    private final ExecutorService stoppers = Executors.newCachedThreadPool(
            Thread.ofPlatform().name("pugmark-stop").daemon().factory());
    private final ThreadLocal<Stopper> stopper;
    private final Map<Integer, String> leftAlone = new ConcurrentHashMap<>();
    private final Thread thread =
            Thread.ofPlatform().name("pugmark-timer").daemon().unstarted(this::run);
    private final Thread atExit = new Thread(this::finish);
    private volatile int command;
    private volatile boolean isClosed;
    private volatile long closedNanos;
    private volatile @Nullable RuntimeException failure;

    /** {@code running} are the threads that the recording's beginning is about to describe. */
    public Timer(TimerEvents events, TimerRecords records, List<Integer> running, boolean inherits) {
        this.events = events;
        this.records = records;
        interval = 1_000_000_000 / records.attr().get(AttrField.SAMPLE_PERIOD);
        family = new Family(interval, records, inherits);
        running.forEach(tid -> family.add(tid, false));
        StoppedCpu cpu = requireNonNull(StoppedCpu.current());
        stopper = ThreadLocal.withInitial(() -> new Stopper(
                cpu, records, () -> command, () -> isClosed && System.nanoTime() - closedNanos > GRACE_NANOS));
        // Loading these classes takes as long as a short command lives.
        stoppers.execute(stopper::get);
        warmUp();
    }

    /** {@code commandPid} is that of our child, which has just been started and is to be sampled, or 0. */
    public void start(int commandPid) {
        command = commandPid;
        if (commandPid != 0) {
            family.add(commandPid, true);
        }
        active.addAll(family.threads());
        Runtime.getRuntime().addShutdownHook(atExit);
        thread.start();
    }

    /** Throws what has ended the timer's work, if anything has. */
    public void check() {
        Failures.rethrow(failure);
    }

    /** By process, why it worked and was not sampled. */
    public Map<Integer, String> leftAlone() {
        return leftAlone;
    }

    @Override
    public void close() {
        finish();
        try {
            Runtime.getRuntime().removeShutdownHook(atExit);
        } catch (IllegalStateException alreadyExiting) {
            // The hook is doing the same.
        }
    }

    private void warmUp() {
        TimerRecords.Source source = new TimerRecords.Source(records.attr(), 0);
        Family own = new Family(interval, new TimerRecords(source, source, records::now), false);
        TimedThread self = own.add(Kernel.real().threadId(), true);
        if (self != null) {
            self.visit(records.now(), scratch, false);
            self.close();
        }
    }

    private synchronized void finish() {
        if (isClosed) {
            return;
        }
        closedNanos = System.nanoTime();
        isClosed = true;
        LockSupport.unpark(thread);
        try {
            thread.join();
            stoppers.shutdown();
            // One that waits for a thread in an uninterruptible sleep has changed nothing, and may be left.
            boolean _ = stoppers.awaitTermination(GRACE_NANOS + 1_000_000_000, TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        family.threads().forEach(TimedThread::close);
    }

    private void run() {
        try {
            ShortSlices.ask();
            for (long next = System.nanoTime(); !isClosed; LockSupport.parkNanos(next - System.nanoTime())) {
                visitSome(IDLE_VISITS_AT_A_TIME);
                family.search(family.threads().isEmpty(), active::add);
                events.allHaveEnded = family.threads().isEmpty();
                // At random, so as not to beat with the program's own rhythm.
                next = Math.max(next, System.nanoTime() - interval / 2)
                        + ThreadLocalRandom.current().nextLong(interval / 2, 3 * interval / 2);
            }
            events.isSampling = false;
            visitSome(idle.size());
        } catch (RuntimeException e) {
            failure = e;
        }
    }

    private void visitSome(int idleVisits) {
        long due = records.now();
        int idleLeft = Math.min(idleVisits, idle.size());
        for (int left = active.size(); left > 0; left--) {
            visit(active.remove(), due);
        }
        for (; idleLeft > 0; idleLeft--) {
            visit(idle.remove(), due);
        }
    }

    private void visit(TimedThread visited, long due) {
        TimedThread.Seen seen = visited.visit(due, scratch, events.isSampling);
        switch (seen) {
            case WORKING -> sample(visited);
            case TRACED_BY_ANOTHER -> leftAlone.put(visited.process.pid, "being debugged");
            case ENDED -> family.remove(visited);
            case ACTIVE, UNCHANGED -> {}
        }
        if (seen != TimedThread.Seen.ENDED) {
            (seen == TimedThread.Seen.UNCHANGED ? idle : active).add(visited);
        }
    }

    private void sample(TimedThread working) {
        if (working.process.is32Bit()) {
            // Its system calls have other numbers and registers, so one that we cut could not be mended.
            leaveAlone(working, "32-bit");
            return;
        }
        stoppers.execute(() -> {
            try {
                if (!stopper.get().sample(working)) {
                    leaveAlone(working, "closed to ptrace, as a setuid program is");
                }
            } catch (RuntimeException e) {
                failure = e;
            }
        });
    }

    private void leaveAlone(TimedThread working, String reason) {
        leftAlone.putIfAbsent(working.process.pid, reason);
        working.released(25 * interval);
    }
}
