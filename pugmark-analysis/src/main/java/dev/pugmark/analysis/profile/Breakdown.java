package dev.pugmark.analysis.profile;

import dev.pugmark.pass.ResolvedSample;
import java.util.List;
import java.util.function.Function;

/**
 * What a profile keeps apart. Start from {@link #PLACES} or {@link #STACKS}.
 *
 * @param timeQuantum the length of a stretch of time in nanoseconds; 0 to keep no times
 * @param lines whether source lines will be asked for, so that they can be read on all threads
 * @param values further keys, computed from each sample
 */
public record Breakdown(
        boolean stacks,
        boolean threads,
        boolean cpus,
        long timeQuantum,
        boolean lines,
        List<Function<ResolvedSample, String>> values,
        ProfileKind subject,
        boolean keepsLog) {
    public static final Breakdown PLACES =
            new Breakdown(false, false, false, 0, false, List.of(), ProfileKind.SAMPLES, false);
    public static final Breakdown STACKS =
            new Breakdown(true, false, false, 0, false, List.of(), ProfileKind.SAMPLES, false);

    public Breakdown byThread() {
        return new Breakdown(stacks, true, cpus, timeQuantum, lines, values, subject, keepsLog);
    }

    public Breakdown withLines(boolean reads) {
        return new Breakdown(stacks, threads, cpus, timeQuantum, reads, values, subject, keepsLog);
    }

    public Breakdown by(List<Function<ResolvedSample, String>> keys) {
        return new Breakdown(stacks, threads, cpus, timeQuantum, lines, keys, subject, keepsLog);
    }

    /** Also keeps each sample, in the profile's log. */
    public Breakdown logged() {
        return new Breakdown(stacks, threads, cpus, timeQuantum, lines, values, subject, true);
    }
}
