package dev.pugmark.analysis.diff;

import java.util.Arrays;

/** How far the means of two sets of runs differ by chance, judged by how the runs differ among themselves. */
final class Spread {
    private Spread() {}

    /**
     * The bound of Student's test with a pooled variance.
     *
     * @param leastVariance what is assumed however closely the runs agree
     * @param falseAlarm the chance that two equal sides differ by more
     */
    static double bound(double[] before, double[] after, double leastVariance, double falseAlarm) {
        int freedom = before.length + after.length - 2;
        double variance = Math.max(leastVariance, (squares(before) + squares(after)) / freedom);
        return quantile(freedom, falseAlarm) * Math.sqrt(variance * (1.0 / before.length + 1.0 / after.length));
    }

    /** The t that is exceeded, either way, with this chance. */
    static double quantile(int freedom, double chance) {
        double low = 0;
        double high = Math.PI / 2;
        for (int step = 0; step < 48; step++) {
            double angle = (low + high) / 2;
            if (1 - within(freedom, angle) > chance) {
                low = angle;
            } else {
                high = angle;
            }
        }
        return Math.sqrt(freedom) * Math.tan(high);
    }

    /** The chance that |t| is below {@code sqrt(freedom) * tan(angle)}, which is a finite series in the cosine. */
    private static double within(int freedom, double angle) {
        boolean isOdd = freedom % 2 == 1;
        double cosine = Math.cos(angle);
        double sum = 0;
        double term = isOdd ? cosine : 1;
        for (int power = isOdd ? 1 : 0; power <= freedom - 2; power += 2) {
            sum += term;
            term *= cosine * cosine * (power + 1) / (power + 2);
        }
        return isOdd ? 2 / Math.PI * (angle + Math.sin(angle) * sum) : Math.sin(angle) * sum;
    }

    private static double squares(double[] values) {
        double mean = Runs.meanOf(values);
        return Arrays.stream(values)
                .map(value -> (value - mean) * (value - mean))
                .sum();
    }
}
