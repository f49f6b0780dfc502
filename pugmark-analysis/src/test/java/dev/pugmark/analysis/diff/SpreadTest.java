package dev.pugmark.analysis.diff;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SpreadTest {
    /** From the published tables of Student's t, for both tails. */
    @ParameterizedTest
    @CsvSource({
        "1, 0.05, 12.706",
        "2, 0.01, 9.925",
        "3, 0.05, 3.182",
        "8, 0.01, 3.355",
        "9, 0.001, 4.781",
        "30, 0.05, 2.042"
    })
    void quantilesAreThoseOfTheTables(int freedom, double chance, double t) {
        assertThat(Spread.quantile(freedom, chance)).isBetween(t - 0.001, t + 0.001);
    }

    @Test
    void equalSidesDifferAsOftenAsIsAllowed() {
        Random random = new Random(3);
        int alarms = 0;
        for (int trial = 0; trial < 4000; trial++) {
            double[] before =
                    DoubleStream.generate(random::nextGaussian).limit(5).toArray();
            double[] after =
                    DoubleStream.generate(random::nextGaussian).limit(2).toArray();
            alarms += Math.abs(Runs.meanOf(before) - Runs.meanOf(after)) > Spread.bound(before, after, 0, 0.05) ? 1 : 0;
        }
        assertThat(alarms).isBetween(160, 240);
    }
}
