package dev.pugmark.linux.timer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Random;
import org.junit.jupiter.api.Test;

class SampleWeigherTest {
    private static final long MILLI = 1_000_000;

    @Test
    void aThreadThatNeverBlocksIsChargedWhatItUsed() {
        SampleWeigher weigher = new SampleWeigher(4 * MILLI, 7 * MILLI);
        assertThat(weigher.weigh(4 * MILLI, 10 * MILLI)).isEqualTo(3 * MILLI);
        weigher.missed(8 * MILLI, 11 * MILLI);
        assertThat(weigher.weigh(12 * MILLI, 12 * MILLI)).isEqualTo(2 * MILLI);
    }

    /** Each round is a burst of 1 ms, a sleep of 9, a run of 20 and another sleep. */
    @Test
    void aShortBurstKeepsItsShareBesideALongRun() {
        Random random = new Random(1);
        SampleWeigher weigher = new SampleWeigher(4 * MILLI, 0);
        long[] charged = new long[2];
        long ran = 0;
        for (long now = 0, visit = 0; now < 200_000 * MILLI; now += MILLI / 10) {
            long phase = now / MILLI % 40;
            boolean runs = phase == 0 || (phase >= 10 && phase < 30);
            if (runs) {
                ran += MILLI / 10;
            } else {
                weigher.blocked();
            }
            if (now >= visit) {
                visit = now + random.nextLong(2 * MILLI, 6 * MILLI);
                if (runs) {
                    charged[phase == 0 ? 0 : 1] += weigher.weigh(now, ran);
                } else {
                    weigher.missed(now, ran);
                }
            }
        }
        assertThat(charged[0] + charged[1]).isCloseTo(ran, within(ran / 200));
        assertThat(charged[0]).isCloseTo(ran / 21, within(ran / 21 / 5));
    }
}
