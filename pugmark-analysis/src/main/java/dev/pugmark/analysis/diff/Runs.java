package dev.pugmark.analysis.diff;

import dev.pugmark.analysis.profile.FunctionLabel;
import dev.pugmark.analysis.profile.Profile;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** The recordings on one side of a comparison, which are runs of the same thing. Its figures are their means. */
public final class Runs {
    /**
     * One recording.
     *
     * @param elapsed in nanoseconds; 0 if it has no switches
     * @param waiting the part of that in which every thread was blocked
     */
    public record Run(Profile profile, long elapsed, long waiting) {}

    private final List<Run> runs;
    private final List<Side> sides;

    Runs(List<Run> runs, List<Side> sides) {
        this.runs = runs;
        this.sides = sides;
    }

    public Side first() {
        return sides.getFirst();
    }

    public int count() {
        return sides.size();
    }

    public String name() {
        return first().name() + (count() == 1 ? "" : " and " + (count() - 1) + " more");
    }

    /** Of all runs together. */
    public long samples() {
        return sides.stream().mapToLong(Side::samples).sum();
    }

    public long total() {
        return Math.round(meanOf(each(Side::total)));
    }

    boolean hasTimes() {
        return runs.stream().allMatch(run -> run.elapsed > 0);
    }

    Stream<String> functions() {
        return sides.stream().flatMap(side -> side.functions().stream());
    }

    Stream<FunctionLabel> routines(String function) {
        return sides.stream().map(side -> side.routine(function)).filter(Objects::nonNull);
    }

    double[] each(ToDoubleFunction<Side> measure) {
        return sides.stream().mapToDouble(measure).toArray();
    }

    double[] times(ToDoubleFunction<Run> measure) {
        return runs.stream().mapToDouble(measure).toArray();
    }

    static double meanOf(double[] values) {
        return Arrays.stream(values).average().orElse(0);
    }
}
