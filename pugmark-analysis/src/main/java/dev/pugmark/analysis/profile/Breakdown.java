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
        Stacks stacks,
        boolean threads,
        boolean cpus,
        long timeQuantum,
        boolean lines,
        List<Function<ResolvedSample, String>> values,
        ProfileKind subject,
        boolean keepsLog) {
    /** Which samples keep their callers. */
    public enum Stacks {
        NONE,
        OF_WAITS,
        ALL;

        public static Stacks allIf(boolean areWanted) {
            return areWanted ? ALL : NONE;
        }

        boolean include(ResolvedSample sample) {
            return this == ALL || (this == OF_WAITS && sample.waited() != null);
        }
    }

    public static final Breakdown PLACES =
            new Breakdown(Stacks.NONE, false, false, 0, false, List.of(), ProfileKind.SAMPLES, false);
    public static final Breakdown STACKS =
            new Breakdown(Stacks.ALL, false, false, 0, false, List.of(), ProfileKind.SAMPLES, false);
    public static final Breakdown STACKS_OF_WAITS =
            new Breakdown(Stacks.OF_WAITS, false, false, 0, false, List.of(), ProfileKind.SAMPLES, false);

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
