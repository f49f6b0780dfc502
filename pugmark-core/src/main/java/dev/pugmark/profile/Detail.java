package dev.pugmark.profile;

import dev.pugmark.pipeline.ResolvedSample;
import java.util.List;
import java.util.function.Function;

/**
 * What a profile keeps apart.
 *
 * @param timeQuantum the length of a stretch of time in nanoseconds; 0 to keep no times
 * @param lines whether source lines will be asked for, so that they can be read on all threads
 * @param values further keys, computed from each sample
 */
public record Detail(
        boolean stacks,
        boolean threads,
        boolean cpus,
        long timeQuantum,
        boolean lines,
        List<Function<ResolvedSample, String>> values,
        Subject subject) {
    public static final Detail STACKS = new Detail(true, false, false, 0, false, List.of(), Subject.SAMPLES);
}
