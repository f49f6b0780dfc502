package dev.pugmark.analysis.profile;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SampleLogTest {
    private static final int LIMIT = 4000;

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void joiningKeepsEachStacksTotalsAndBoundsTheRows(int seed) {
        Random random = new Random(seed);
        SampleLog log = new SampleLog(LIMIT);
        Map<String, Long> expected = new HashMap<>();
        long time = 1_000_000;
        for (int i = 0; i < 100_000; i++) {
            time += random.nextInt(2000);
            int entry = random.nextInt(4);
            long period = i < 50 ? 7 : 1 + random.nextInt(1000);
            long address = seed == 1 ? 0 : 0x7000 + random.nextInt(0x2000);
            log.add(entry, time, 1, period, address, 0, 0);
            expected.merge(entry + " " + (address >> 12), period, Long::sum);
        }
        Map<String, Long> found = new HashMap<>();
        long samples = 0;
        for (int row = 0; row < log.size(); row++) {
            found.merge(log.entry(row) + " " + (log.address(row) >> 12), log.period(row), Long::sum);
            samples += log.samples(row);
            assertThat(log.time(row)).isBetween(row == 0 ? log.firstTime() : log.time(row - 1), time);
        }
        assertThat(found).isEqualTo(expected);
        assertThat(samples).isEqualTo(100_000);
        assertThat(log.size()).isLessThanOrEqualTo(LIMIT);
        assertThat(log.resolution()).isBetween(1L, time / 100);
    }

    @Test
    void samplesThatAllDifferAreAllKept() {
        SampleLog log = new SampleLog(LIMIT);
        for (int i = 0; i < 3 * LIMIT; i++) {
            log.add(i, 0, 1, i, 0, 0, 0);
        }
        assertThat(IntStream.range(0, 3 * LIMIT)).allMatch(row -> log.entry(row) == row && log.period(row) == row);
    }
}
