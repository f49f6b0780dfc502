package dev.pugmark.linux.timer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.pugmark.linux.host.CpuTime;
import dev.pugmark.recording.records.Misc;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SwitchEstimatorTest {
    private static final long STEP = 100_000;
    private static final int RUNS = 0;
    private static final int WAITS = 1;
    private static final int SLEEPS = 2;

    @Test
    void aWaitForACpuIsNoRunningBeforeTheSumsShowIt() {
        long[] waited = {0};
        long[] since = {0};
        SwitchEstimator estimator = new SwitchEstimator(
                (misc, time) -> {
                    waited[0] += misc == 0 ? time - since[0] : 0;
                    since[0] = time;
                },
                0,
                new CpuTime(0, 0, 0));
        for (long now = 4_000_000; now <= 100_000_000; now += 4_000_000) {
            estimator.advanceWhileWaiting(now, new CpuTime(1_000_000, 0, 1));
        }
        assertThat(waited[0]).isCloseTo(99_000_000, within(STEP));
    }

    /** A thread that goes round its states at random is visited every 2 to 6 ms. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8})
    void theTimeInEachStateIsTheSchedulers(int seed) {
        Random random = new Random(seed);
        int longest = 1 << (3 + seed);
        long[] truth = new long[3];
        long[] estimated = new long[3];
        long[] last = {0, SLEEPS};
        SwitchEstimator estimator = new SwitchEstimator(
                (misc, time) -> {
                    int state = misc == 0 ? RUNS : misc == Misc.SWITCH_OUT ? SLEEPS : WAITS;
                    assertThat(time).isGreaterThan(last[0]);
                    assertThat(state == RUNS).isNotEqualTo(last[1] == RUNS);
                    estimated[(int) last[1]] += time - last[0];
                    last[0] = time;
                    last[1] = state;
                },
                0,
                new CpuTime(0, 0, 0));
        int state = RUNS;
        long blocks = 0;
        long now = 0;
        for (long visit = 0; now < 20_000_000_000L; ) {
            now += STEP;
            truth[state] += STEP;
            if (random.nextInt(longest) == 0) {
                state = state != RUNS ? RUNS : 1 + random.nextInt(2);
                blocks += state == SLEEPS ? 1 : 0;
            }
            // A thread that waits for a CPU is seen only when it has got one.
            if (now >= visit && state != WAITS) {
                estimator.advance(now, new CpuTime(truth[RUNS], truth[WAITS], 0), blocks, state == SLEEPS);
                blocks = 0;
                visit = now + random.nextLong(2_000_000, 6_000_000);
            }
        }
        estimated[(int) last[1]] += now - last[0];
        for (int each = RUNS; each <= SLEEPS; each++) {
            assertThat(estimated[each]).isCloseTo(truth[each], within(now / 100));
        }
    }
}
