package dev.pugmark.analysis.waits;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.recording.perfdata.WaitNotes;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.testkit.Recordings;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TimeSpentTest {
    private static final long START = 1_000_000_000;
    private static final long MILLI = 1_000_000;
    private static final int CONTEXT_SWITCH_FLAG = 26;

    @TempDir
    Path folder;

    @Test
    void aThreadThatIsNeverSwitchedRunsAllTheTime() {
        Recordings file = new Recordings()
                .withFlag(CONTEXT_SWITCH_FLAG)
                .record(RecordType.EVENT_UPDATE, 0, WaitNotes.BEGIN, 0L, START, -1L);
        for (int i = 1; i <= 500; i++) {
            file.at(START + i * MILLI).sample(Recordings.USER, 7, 0x1000);
        }
        try (OpenRecording recording =
                new OpenRecording(Input.of(file.writeTo(folder.resolve("perf.data"))), AnalysisOptions.defaults())) {
            TimeSpent time = new TimeSpent(recording);
            assertThat(time.elapsed()).isBetween(498 * MILLI, 502 * MILLI);
            assertThat(time.noneRunning()).isZero();
        }
    }

    @Test
    void aHoleInAnIdleThreadIsNoWait() {
        byte[] texts = Arrays.copyOf("nanosleep\0timer".getBytes(StandardCharsets.US_ASCII), 20);
        long seen = START + 2 * MILLI;
        Recordings file = new Recordings()
                .withFlag(CONTEXT_SWITCH_FLAG)
                .record(RecordType.EVENT_UPDATE, 0, WaitNotes.BEGIN, 0L, START, -1L);
        file.at(START + MILLI).sideBand(RecordType.SWITCH, Misc.SWITCH_OUT, 7, 8);
        file.record(
                RecordType.EVENT_UPDATE,
                0,
                WaitNotes.LOOK,
                0L,
                RecordType.SAMPLE,
                (short) Misc.USER,
                (short) 80,
                0x1000L,
                7,
                8,
                seen,
                0L,
                36,
                seen,
                2 * MILLI,
                texts);
        file.at(START + 100 * MILLI).sideBand(RecordType.SWITCH, 0, 7, 8);
        file.at(START + 101 * MILLI).sideBand(RecordType.SWITCH, Misc.SWITCH_OUT, 7, 8);
        file.at(START + 900 * MILLI).sideBand(RecordType.LOST, 0, 7, 8, 1L, 5L);
        try (OpenRecording recording =
                new OpenRecording(Input.of(file.writeTo(folder.resolve("perf.data"))), AnalysisOptions.defaults())) {
            TimeSpent time = new TimeSpent(recording);
            assertThat(time.rows()).isEmpty();
            assertThat(time.idle()).isGreaterThan(890 * MILLI);
        }
    }
}
