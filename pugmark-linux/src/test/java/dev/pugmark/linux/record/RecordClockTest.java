package dev.pugmark.linux.record;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.bytes.FileStamp;
import org.junit.jupiter.api.Test;

class RecordClockTest {
    private static final long SECOND = 1_000_000_000;

    @Test
    void aRecordThatIsReadLateKeepsItsAge() {
        RecordClock clock = new RecordClock();
        clock.hasReached(100 * SECOND);
        clock.saw(90 * SECOND);
        assertThat(FileStamp.now() - clock.latestWallTime(90 * SECOND)).isBetween(9 * SECOND, 60 * SECOND);
        assertThat(clock.newest()).isEqualTo(90 * SECOND);
    }
}
