package dev.pugmark.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.pugmark.recording.perfdata.WaitNotes;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.testkit.Recordings;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Encoded switches and looks, whose true stacks are known. */
class WaitTest {
    private static final int TID = 7;
    private static final long START = 1_000_000_000;
    private static final long MILLI = 1_000_000;
    private static final int CONTEXT_SWITCH_FLAG = 26;

    @TempDir
    Path folder;

    private final Recordings file = new Recordings()
            .withFlag(CONTEXT_SWITCH_FLAG)
            .record(RecordType.EVENT_UPDATE, 0, WaitNotes.BEGIN, 0L, START, -1L)
            .at(START)
            .exec(TID, "app");

    @Test
    void aLookDuringWhichTheThreadRanGivesNoStack() {
        blocked(START + MILLI, START + 50 * MILLI);
        look(START + 49 * MILLI, START + 52 * MILLI, 0x1000);
        blocked(START + 51 * MILLI, START + 100 * MILLI);
        blocked(START + 101 * MILLI, START + 200 * MILLI);
        look(START + 110 * MILLI, START + 111 * MILLI, 0x2000);
        List<Wait> waits = read();
        assertThat(waits).extracting(WaitTest::addressOf).containsExactly(0L, 0L, 0x2000L);
        assertThat(waits).extracting(wait -> wait.duration().toMillis()).containsExactly(49L, 49L, 99L);
        assertThat(waits.getLast().systemCall()).contains("read");
    }

    @Test
    void lostSwitchesAreAHoleAndNoLongWait() {
        file.at(START + MILLI).sideBand(RecordType.SWITCH, Misc.SWITCH_OUT, TID, TID);
        look(START + 2 * MILLI, START + 2 * MILLI, 0x1000);
        file.at(START + 900 * MILLI).sideBand(RecordType.LOST, 0, TID, TID, 1L, 500L);
        file.at(START + 901 * MILLI).sideBand(RecordType.SWITCH, 0, TID, TID);
        assertThat(read())
                .filteredOn(wait -> wait.duration().toMillis() > 5)
                .singleElement()
                .satisfies(hole -> {
                    assertThat(hole.state()).isEqualTo(Wait.State.UNKNOWN);
                    assertThat(hole.frames()).isEmpty();
                });
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void shortWaitsGetTheirTrueShareAndNoTimeIsDropped(int seed) {
        Random random = new Random(seed);
        long[] lengths = {50_000, 400_000, 2 * MILLI, 9 * MILLI};
        int[] frequencies = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 2, 2, 3};
        long[] truth = new long[lengths.length];
        long visit = START;
        long interval = 2 * MILLI;
        for (long time = START + MILLI; time < START + 8000 * MILLI; time += random.nextLong(20_000, 300_000)) {
            int kind = frequencies[random.nextInt(frequencies.length)];
            blocked(time, time + lengths[kind]);
            for (boolean isSeen = false; visit < time + lengths[kind]; visit += interval) {
                if (visit > time && !isSeen) {
                    isSeen = true;
                    look(visit, visit, interval, kind + 1);
                }
                interval = random.nextLong(MILLI, 3 * MILLI);
            }
            truth[kind] += lengths[kind];
            time += lengths[kind];
        }
        long all = Arrays.stream(truth).sum();
        Map<Long, Long> found = read().stream()
                .collect(Collectors.groupingBy(
                        WaitTest::addressOf,
                        Collectors.summingLong(wait -> wait.duration().toNanos())));
        assertThat(found.values().stream().mapToLong(nanos -> nanos).sum()).isEqualTo(all);
        for (int kind = 0; kind < truth.length; kind++) {
            assertThat(found.get(kind + 1L)).isCloseTo(truth[kind], within(all * 2 / 100));
        }
    }

    /** As on a busy machine, where a look takes 50 µs and only one in four is made in time. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void briefWaitsGetTheirTrueShareThoughMostLooksFail(int seed) {
        Random random = new Random(seed);
        long[] lengths = {90_000, 600_000, 10_000};
        int[] frequencies = {0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 2, 2};
        long[] truth = new long[lengths.length];
        long visit = START;
        for (long time = START + MILLI; time < START + 3000 * MILLI; time += 20_000) {
            int kind = frequencies[random.nextInt(frequencies.length)];
            blocked(time, time + lengths[kind]);
            for (; visit < time + lengths[kind]; visit += random.nextLong(MILLI, 3 * MILLI)) {
                if (visit > time + 50_000 && random.nextInt(4) == 0) {
                    look(visit, visit, kind + 1);
                }
            }
            truth[kind] += lengths[kind];
            time += lengths[kind];
        }

        List<Wait> waits = read();
        for (int kind = 0; kind < 2; kind++) {
            long address = kind + 1L;
            assertThat(waits.stream()
                            .filter(wait -> addressOf(wait) == address)
                            .mapToLong(wait -> wait.duration().toNanos())
                            .sum())
                    .isBetween(truth[kind] - 90 * MILLI, truth[kind]);
        }
        assertThat(waits)
                .as("those that no look could see")
                .filteredOn(wait -> wait.duration().toNanos() == lengths[2])
                .isNotEmpty()
                .allMatch(wait -> wait.frames().isEmpty());
    }

    private void blocked(long from, long to) {
        file.at(from)
                .sideBand(RecordType.SWITCH, Misc.SWITCH_OUT, TID, TID)
                .at(to)
                .sideBand(RecordType.SWITCH, 0, TID, TID);
    }

    private void look(long since, long time, long address) {
        look(since, time, 2 * MILLI, address);
    }

    private void look(long since, long time, long interval, long address) {
        byte[] texts = Arrays.copyOf("read\0pipe".getBytes(StandardCharsets.US_ASCII), 20);
        file.record(
                RecordType.EVENT_UPDATE,
                0,
                WaitNotes.LOOK,
                0L,
                RecordType.SAMPLE,
                (short) Misc.USER,
                (short) 80,
                address,
                TID,
                TID,
                time,
                0L,
                36,
                since,
                interval,
                texts);
    }

    private List<Wait> read() {
        try (Recording recording = Recording.open(file.writeTo(folder.resolve("perf.data")))) {
            return recording
                    .waits()
                    .sorted(Comparator.comparingLong(Wait::time))
                    .toList();
        }
    }

    private static long addressOf(Wait wait) {
        return wait.frames().isEmpty() ? 0 : wait.frames().getFirst().address();
    }
}
