package dev.pugmark.linux.timer;

import dev.pugmark.binary.arch.SystemCallNames;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.linux.sys.Platform;
import dev.pugmark.linux.sys.ShortSlices;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.IntSupplier;

/** Stops a thread, takes its sample, and lets it go. Each thread that does so has its own. */
final class Stopper {
    private final StoppedCpu cpu;
    private final TimerRecords records;
    private final Tracer tracer;
    private final CutCalls cutCalls;
    private final SystemCallNames calls = SystemCallNames.of(Platform.current().architecture());
    private final ByteBuffer scratch = ByteBuffer.allocateDirect(256);
    private final MemorySegment stack = Arena.ofAuto().allocate(1 << 16, Long.BYTES);

    Stopper(StoppedCpu cpu, TimerRecords records, IntSupplier ownChild, BooleanSupplier mustGiveUp) {
        this.cpu = cpu;
        this.records = records;
        ShortSlices.ask();
        tracer = new Tracer(ownChild);
        cutCalls = new CutCalls(tracer, cpu, mustGiveUp);
    }

    /** Returns false if we have no right to stop the thread. */
    boolean sample(TimedThread thread) {
        long pause = 0;
        try {
            int result = tracer.seize(thread.tid);
            if (result < 0) {
                return result != -Errno.EPERM || ThreadStatus.of(thread.tid).hasEnded();
            }
            Tracer.Stop stop = tracer.await(true);
            if (stop != Tracer.Stop.ENDED) {
                try {
                    pause = stop == Tracer.Stop.JOB_CONTROL ? 0 : whileHeld(thread);
                } finally {
                    tracer.release();
                }
            }
            return true;
        } finally {
            thread.released(pause);
        }
    }

    private long whileHeld(TimedThread thread) {
        long[] registers = tracer.registers();
        if (registers.length != cpu.words) {
            return 0;
        }
        long call = cpu.callLeft(tracer, registers);
        // After an exec the registers are the new program's, which has done nothing yet.
        boolean hasNotWorked = call < 0
                ? cpu.isRewound(tracer, registers)
                : CutCalls.isInterruption(registers[cpu.result])
                        || Objects.requireNonNullElse(calls.nameOf(call), "").startsWith("execve");
        thread.process.refreshUnlessItHas(thread.tid, registers[cpu.programCounter]);
        TimedThread.Moment at = thread.stopped(scratch, call >= 0, hasNotWorked);
        if (at != null && at.weight() > 0) {
            Snapshot snapshot = Snapshot.take(tracer, cpu, registers, records.attr(), stack);
            records.sample(thread.process.pid, thread.tid, at.time(), at.weight(), snapshot);
        }
        return call < 0 ? 0 : cutCalls.mend(call, registers);
    }
}
