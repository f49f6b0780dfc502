package dev.pugmark.api;

import static java.util.Objects.requireNonNull;

import dev.pugmark.pass.ResolvedSample;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** A stretch of time in which a thread was off the CPU. It is immutable, and stays valid after its recording is closed. */
public final class Wait {
    /** Why the thread did not run. */
    public enum State {
        /** It waited for something. Where wake-ups were not recorded, this includes the wait for a CPU afterwards. */
        BLOCKED,
        /** It was ready, and had no CPU. */
        RUNNABLE,
        /** Its switches were lost, so it may have run. */
        UNKNOWN
    }

    private final Sample sample;
    private final State state;
    private final boolean hasStack;
    private final boolean isEstimated;
    private final String systemCall;
    private final String waitsOn;
    private final int wakerTid;
    private final List<Frame> wakerFrames;

    Wait(ResolvedSample resolved) {
        var wait = requireNonNull(resolved.waited());
        sample = new Sample(resolved);
        state = State.valueOf(wait.state().name());
        hasStack = wait.stack() != null;
        isEstimated = wait.isEstimated();
        systemCall = wait.systemCall();
        waitsOn = wait.waitsOn();
        wakerTid = wait.wakerTid();
        ResolvedSample waker = resolved.waker();
        wakerFrames = waker == null ? List.of() : new Sample(waker).frames();
    }

    /** {@return why the thread did not run} */
    public State state() {
        return state;
    }

    /** {@return when it began, in nanoseconds on the recording's clock; 0 if the recording has only sums} */
    public long time() {
        return sample.time();
    }

    /** {@return how long it lasted} */
    public Duration duration() {
        return Duration.ofNanos(sample.period());
    }

    /** {@return the process} */
    public int pid() {
        return sample.pid();
    }

    /** {@return the thread} */
    public int tid() {
        return sample.tid();
    }

    /** {@return the thread's name} */
    public String comm() {
        return sample.comm();
    }

    /** {@return where the thread stood, innermost frame first; empty if that was not seen} */
    public List<Frame> frames() {
        return hasStack ? sample.frames() : List.of();
    }

    /** {@return why the stack lacks its outer frames, in words for people; empty if it is not known to lack any} */
    public Optional<String> whyIncomplete() {
        return sample.whyIncomplete();
    }

    /** {@return whether its end was not recorded, or it is a short wait that has the stack of a sample of such waits} */
    public boolean isEstimated() {
        return isEstimated;
    }

    /** {@return the name of the system call, if it was seen} */
    public Optional<String> systemCall() {
        return Optional.of(systemCall).filter(name -> !name.isEmpty());
    }

    /** {@return what it waited on, such as {@code timer}, {@code pipe 1234} or {@code file /var/log/app}, if that was seen} */
    public Optional<String> waitsOn() {
        return Optional.of(waitsOn).filter(name -> !name.isEmpty());
    }

    /** {@return the thread that ended it; empty if an interrupt did, or wake-ups were not recorded} */
    public OptionalInt wakerTid() {
        return wakerTid < 0 ? OptionalInt.empty() : OptionalInt.of(wakerTid);
    }

    /** {@return the stack of the wake-up, innermost frame first; empty if it was not recorded} */
    public List<Frame> wakerFrames() {
        return wakerFrames;
    }

    @Override
    public String toString() {
        return comm() + " " + tid() + " " + state + " " + duration() + " " + frames();
    }
}
