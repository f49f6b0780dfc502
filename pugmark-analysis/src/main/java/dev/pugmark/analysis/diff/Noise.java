package dev.pugmark.analysis.diff;

/**
 * How far two samplings of the same work differ by chance. The page has the same rule for its frames, in change.js.
 *
 * @param before the effective number of samples, and {@code after} likewise; infinite for exact counts
 * @param sigmas how many standard errors count as noise
 */
record Noise(double before, double after, double sigmas) {
    /** The chance that any function of a comparison is called changed although none did. */
    private static final double FALSE_ALARM = 0.01;

    /** By the union bound, and P(|Z| > z) <= exp(-z^2 / 2). */
    static Noise among(int functions, double before, double after) {
        return new Noise(before, after, Math.sqrt(2 * Math.log(Math.max(1, functions) / FALSE_ALARM)));
    }

    /** For the difference of two shares: a pooled test of proportions. */
    double ofShares(double shareBefore, double shareAfter) {
        double first = 1 / before;
        double second = 1 / after;
        if (first + second == 0) {
            return 0;
        }
        double pooled = (shareBefore * second + shareAfter * first) / (first + second);
        return sigmas * Math.sqrt(pooled * (1 - pooled) * (first + second)) + margin(first, second);
    }

    /**
     * For the difference of two Poisson counts. Both, and the second profile's total, are given as parts of the first
     * profile's total.
     */
    double ofCounts(double partBefore, double partAfter, double totalAfter) {
        double first = 1 / before;
        double second = totalAfter / after;
        if (first + second == 0) {
            return 0;
        }
        double pooled = (partBefore * second + partAfter * first) / (first + second);
        return sigmas * Math.sqrt(pooled * (first + second)) + margin(first, second);
    }

    /**
     * Counts are not normal when they are small. This adds half a sample of each profile for continuity, and the
     * Cornish-Fisher term for the skew that comes of one sample weighing more in one profile than in the other.
     */
    private double margin(double first, double second) {
        return (first + second) / 2 + (sigmas * sigmas - 1) / 6 * Math.abs(first - second);
    }
}
