package dev.pugmark.api;

import static dev.pugmark.testkit.Recordings.KERNEL;
import static dev.pugmark.testkit.Recordings.USER;
import static dev.pugmark.testkit.Recordings.USER_MARKER;
import static dev.pugmark.testkit.TracepointRecordings.ASLEEP;
import static dev.pugmark.testkit.TracepointRecordings.PREEMPTED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.TracepointRecordings;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The waits in recordings of other tools, with planted times. */
class OthersWaitsTest {
    private static final long START = 1_000_000_000;
    private static final long MILLI = 1_000_000;
    private static final long SUM_TIME = -1L << 32;
    private static final long IDENTIFIER = SampleType.IDENTIFIER;
    private static final long BASICS = IDENTIFIER | SampleType.IP | SampleType.TID | SampleType.TIME | SampleType.CPU;

    @TempDir
    Path folder;

    private final TracepointRecordings traced = new TracepointRecordings();
    private final Recordings file = traced.file;

    @Test
    void switchesOfAllCpusPartTheSleepFromTheWaitForACpu() {
        // This one ran and fell asleep before the tracepoints were on.
        file.at(at(0)).fork(9, 9, 1);
        traced.switched(at(1), 0, 7, ASLEEP, 8, 0x70)
                .woke(at(31), 0, 8, 7)
                .switched(at(36), 0, 8, PREEMPTED, 7, 0x80)
                .switched(at(40), 0, 7, ASLEEP, 8, 0x71)
                .woke(at(99), 0, 8, 9)
                .switched(at(100), 0, 8, ASLEEP, 9, 0x81);
        assertThat(waits())
                .containsExactlyInAnyOrder("7 BLOCKED 30 70", "7 RUNNABLE 5 70", "8 RUNNABLE 4 80", "7 BLOCKED 60 71");
    }

    @Test
    void switchesOfOneThreadDoNotMakeItsWorkAWait() {
        file.at(at(0)).exec(7, "app");
        traced.switched(at(1), 0, 7, PREEMPTED, 50, 0x70).switched(at(501), 0, 7, ASLEEP, 0, 0x71);
        file.at(at(601)).exit(7);
        assertThat(waits()).containsExactly("7 UNKNOWN 500 0", "7 BLOCKED 100 71");
    }

    @Test
    void samplesOfSwitchesWithoutFieldsLastUntilTheNextSample() {
        long id = file.addEvent(1, 3, BASICS | SampleType.CALLCHAIN);
        file.record(RecordType.SAMPLE, USER, id, 0x70L, 7, 7, at(1), 0L, 2L, USER_MARKER, 0x70L);
        file.at(at(21)).sample(USER, 7, 7, 0x10, new long[0], 4, 0);
        assertThat(waits()).containsExactly("7 BLOCKED 20 70");
    }

    @Test
    void perfsSumsCountOnceBesideSwitches() {
        long id = addOffCpuEvent(SampleType.PERIOD | SampleType.CALLCHAIN);
        traced.switched(at(1), 0, 7, ASLEEP, 0, 0x70).switched(at(41), 0, 0, 0, 7, 0);
        file.round().round();
        file.record(RecordType.SAMPLE, USER, id, 0x70L, 7, 7, SUM_TIME, 0L, 40 * MILLI, 2L, USER_MARKER, 0x70L);
        assertThat(waits()).containsExactly("7 BLOCKED 40 70");
    }

    @Test
    void newerPerfHasTheWaitInRawData() {
        long id = addOffCpuEvent(SampleType.PERIOD | SampleType.RAW);
        file.at(at(0)).comm(7, 7, "app").fork(7, 8, 7);
        Object[] single = {52, 8, 7, 600 * MILLI, 2L, USER_MARKER, 0x70L, 0L, 0};
        file.record(RecordType.SAMPLE, KERNEL, id, -5L, 0, 0, at(700), 0L, 1L, single);
        Object[] sum = {52, 7, 8, 40 * MILLI, 2L, USER_MARKER, 0x71L, 0L, 0};
        file.round().round().record(RecordType.SAMPLE, USER, id, 0L, 7, 8, SUM_TIME, 0L, 40 * MILLI, sum);
        assertThat(waits()).containsExactlyInAnyOrder("8 BLOCKED 600 70", "8 BLOCKED 40 71");
    }

    /** The sum is of the times between each thread's SWITCH records, as a separate parser read them. */
    @Test
    void simpleperfsWaitsHaveItsStacks() {
        try (Recording recording = Recording.open(Prerequisites.corpus("perf-data/simpleperf-offcpu.data"))) {
            List<Wait> waits = recording.waits().toList();
            assertThat(waits.stream()
                            .mapToLong(wait -> wait.duration().toNanos())
                            .sum())
                    .isEqualTo(359_954_992);
            assertThat(waits).allMatch(wait -> wait.frames().size() > 1);
        }
    }

    private long addOffCpuEvent(long fields) {
        long id = file.addEvent(1, 10, BASICS | fields);
        file.record(RecordType.EVENT_UPDATE, 0, 2L, id, "offcpu-time");
        return id;
    }

    private static long at(long millis) {
        return START + millis * MILLI;
    }

    /** The thread, the state, the milliseconds and the address. */
    private List<String> waits() {
        try (Recording recording = Recording.open(traced.writeTo(folder.resolve("perf.data")))) {
            return recording
                    .waits()
                    .map(wait -> wait.tid() + " " + wait.state() + " "
                            + wait.duration().toMillis() + " "
                            + Long.toHexString(
                                    wait.frames().isEmpty()
                                            ? 0
                                            : wait.frames().getFirst().address()))
                    .toList();
        }
    }
}
