package dev.pugmark.analysis.profile;

import dev.pugmark.pass.ResolvedSample;
import java.util.List;
import java.util.function.Function;

/**
 * What a profile keeps apart.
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
        ProfileKind subject) {
    public static final Breakdown STACKS = new Breakdown(true, false, false, 0, false, List.of(), ProfileKind.SAMPLES);
}
