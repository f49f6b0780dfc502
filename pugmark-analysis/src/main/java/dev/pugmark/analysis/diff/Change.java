package dev.pugmark.analysis.diff;

import dev.pugmark.analysis.profile.FunctionLabel;
import dev.pugmark.base.text.Numbers;

/**
 * One function in both profiles, or all functions together.
 *
 * @param before its events in the first profile; of several runs, their mean
 * @param partAfter its share; in an absolute comparison, its events as a part of the first profile's total
 * @param noise the largest change that chance explains
 */
public record Change(
        FunctionLabel function, long before, long after, double partBefore, double partAfter, double noise) {
    public double change() {
        return partAfter - partBefore;
    }

    public boolean exceedsNoise() {
        return Math.abs(change()) > noise;
    }

    /** As {@code +1.23%}. */
    public static String signed(double part) {
        String size = percent(Math.abs(part));
        return (size.equals("0.00%") ? "" : part < 0 ? "-" : "+") + size;
    }

    public static String percent(double part) {
        return Numbers.percent(Math.round(part * 1e9), 1_000_000_000);
    }
}
