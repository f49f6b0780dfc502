package dev.pugmark.analysis.diff;

import dev.pugmark.analysis.profile.Breakdown;
import dev.pugmark.analysis.profile.Context;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.Wait;
import dev.pugmark.recording.perfdata.WaitNotes;
import java.util.List;
import java.util.stream.IntStream;

/**
 * How finely waiting and wall time were observed. A wait's length is measured, so one long wait is not one sample: time
 * is as sure as if a clock had sampled each thread at the grain's interval.
 */
public final class Grain {
    /** Where every wait has its own stack, this keeps the scheduler's jitter from counting as a change. */
    private static final long FINEST = 1_000_000;

    /** The grains are the finest times these powers of two, so that a profile has few contexts. */
    private static final List<String> POWERS =
            IntStream.range(0, 32).mapToObj(Integer::toString).toList();

    private Grain() {}

    /** Keeps the samples of each grain apart. */
    public static Breakdown keptIn(Breakdown detail) {
        return detail.by(List.of(sample -> {
            long steps = Math.max(1, Math.round((double) intervalOf(sample) / FINEST));
            return POWERS.get(Math.min(POWERS.size() - 1, Long.SIZE - Long.numberOfLeadingZeros(steps - 1)));
        }));
    }

    /** In nanoseconds. */
    static long of(Context context) {
        return context.values().isEmpty()
                ? FINEST
                : FINEST << Integer.parseInt(context.values().getFirst());
    }

    /** A wait that is shorter than the time between two looks at its thread has its stack by chance. */
    private static long intervalOf(ResolvedSample sample) {
        Wait wait = sample.waited();
        if (wait == null) {
            return sample.fields().period;
        }
        WaitNotes.Look look = wait.look();
        return look != null && (wait.isEstimated() || wait.duration() < look.interval()) ? look.interval() : 0;
    }
}
