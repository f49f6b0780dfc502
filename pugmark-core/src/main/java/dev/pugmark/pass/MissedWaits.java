package dev.pugmark.pass;

import static java.util.Objects.requireNonNull;

import dev.pugmark.recording.perfdata.WaitNotes;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One thread's short waits that no look fell into. Each may borrow the stack of one that was seen, so that every stack
 * gets its share of the time, and is then marked as estimated.
 */
final class MissedWaits {
    /** How far apart in time a missed wait and the one that stands for it may be. */
    private static final long PATIENCE = 100_000_000;

    /** A wait of this length is not missed by chance. */
    private static final long LONGEST = PATIENCE / 4;

    /**
     * The upper ends of the classes of waits that are shorter than any interval between two looks. A look takes time, and
     * a busy machine spoils many, so their intervals would undercount these. But within a class, the waits that were seen
     * are still a fair sample.
     */
    private static final long[] BRIEF = {16_000, 64_000, 256_000, 1_000_000};

    private static final class LengthClass {
        final ArrayDeque<Wait> missed = new ArrayDeque<>(1);

        /** The last that was seen; only in the brief classes. */
        @Nullable
        Wait seen;
    }

    private final Consumer<Wait> sink;
    private final long[] ends;
    private final LengthClass[] classes;
    private long overdrawn;

    /** With {@code areEstimates}, a wait's length says little, and many looks fall beside it: all short ones are alike. */
    MissedWaits(Consumer<Wait> sink, boolean areEstimates) {
        ends = areEstimates ? new long[] {LONGEST} : BRIEF;
        classes = new LengthClass[ends.length + 1];
        this.sink = sink;
        Arrays.setAll(classes, _ -> new LengthClass());
    }

    /** Takes each blocked wait in turn, and passes it on now or later. */
    void add(Wait wait) {
        releaseBefore(wait.end() - PATIENCE);
        int index = 0;
        while (index < ends.length && wait.duration() >= ends[index]) {
            index++;
        }
        LengthClass alike = classes[index];
        WaitNotes.Look look = wait.look();
        if (wait.stack() == null && wait.duration() < LONGEST) {
            alike.missed.add(wait);
            return;
        } else if (look != null && index < ends.length) {
            lendToNearest(wait, alike);
        } else if (look != null && look.interval() > wait.duration()) {
            lendInterval(wait, look.interval(), alike.missed);
        }
        sink.accept(wait);
    }

    void finish() {
        releaseBefore(Long.MAX_VALUE);
    }

    private void lendToNearest(Wait seen, LengthClass alike) {
        Wait earlier = alike.seen;
        for (Wait missed; (missed = alike.missed.poll()) != null; ) {
            boolean isNearer = earlier == null || seen.start() - missed.end() < missed.start() - earlier.end();
            sink.accept(missed.like(isNearer ? seen : requireNonNull(earlier)));
        }
        alike.seen = seen;
    }

    /**
     * Most of these longer waits are seen. On a busy machine the others are often waits for a CPU after a wake-up, so a
     * look stands for no more than its interval.
     */
    private void lendInterval(Wait seen, long interval, ArrayDeque<Wait> missed) {
        long credit = interval - seen.duration() - overdrawn;
        for (; credit > 0 && !missed.isEmpty(); credit -= missed.removeFirst().duration()) {
            sink.accept(missed.getFirst().like(seen));
        }
        overdrawn = Math.max(0, -credit);
    }

    private void releaseBefore(long time) {
        for (LengthClass alike : classes) {
            while (!alike.missed.isEmpty() && alike.missed.getFirst().end() < time) {
                Wait missed = alike.missed.removeFirst();
                Wait seen = alike.seen;
                sink.accept(seen != null && missed.start() - seen.end() < PATIENCE ? missed.like(seen) : missed);
            }
        }
    }
}
