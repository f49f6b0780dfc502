package dev.pugmark.export.diff;

import dev.pugmark.export.stacks.Routine;

/**
 * One function in both profiles, or all functions together.
 *
 * @param before its events in the first profile
 * @param change of its share; in an absolute comparison, of its events, as a part of the first profile's total
 * @param noise the largest change that sampling alone explains
 */
public record Change(Routine function, long before, long after, double change, double noise) {
    public boolean exceedsNoise() {
        return Math.abs(change) > noise;
    }
}
