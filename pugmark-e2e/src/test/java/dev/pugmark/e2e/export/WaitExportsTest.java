package dev.pugmark.e2e.export;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Waiting and wall time in each format and in a comparison, from recordings with planted waits. */
class WaitExportsTest {
    private static final long MS = 1_000_000;
    private static final int SWITCH = 14;
    private static final int OUT = 1 << 13;
    private static final int CONTEXT_SWITCH = 26;
    private static final String BLOCKED = "[blocked, stack not seen]";
    private static final String READY = "[waiting for a CPU]";

    @TempDir
    Path folder;

    @Test
    void perfettoHasTheStatesAndAnArrowFromTheWaker() {
        PerfettoTrace trace = new PerfettoTrace(export("perfetto", woken()));
        assertThat(trace.slices.stream()
                        .filter(slice -> slice.track().equals("7/CPU state"))
                        .map(slice -> slice.name() + " " + slice.start() / MS + " " + slice.end() / MS))
                .containsExactly(
                        "on CPU 1000 1010",
                        "off CPU 1010 1410",
                        "off CPU, ready 1410 1430",
                        "on CPU 1430 1440",
                        "off CPU 1440 1540",
                        "off CPU, ready 1540 1545",
                        "on CPU 1545 1550");
        assertThat(trace.instants).containsExactly("wakes reader 7", "woken by writer 8", "woken by an interrupt");
        assertThat(trace.flows).containsExactly("8/Wake-ups 1410000000 -> 7/Wake-ups 1410000000");
    }

    @Test
    void perfettoHasDurationsAsSlicesInPlaceOfSamples() {
        PerfettoTrace waiting = new PerfettoTrace(export("perfetto", woken(), "--off-cpu"));
        assertThat(waiting.durations).isEqualTo(Map.of(BLOCKED, 500 * MS, READY, 25 * MS));
        assertThat(waiting.samples).isEmpty();
        assertThat(waiting.slices)
                .contains(new PerfettoTrace.Slice("7/Waiting time", BLOCKED, 0, 1010 * MS, 1410 * MS, 0));
        assertThat(new PerfettoTrace(export("perfetto", woken(), "--wall", "--tid", 7)).durations)
                .isEqualTo(Map.of(BLOCKED, 500 * MS, READY, 25 * MS, "[running, not sampled]", 25 * MS));
    }

    @ParameterizedTest
    @CsvSource({"--off-cpu, off-cpu, 525", "--wall, wall, 550"})
    void pprofAndSpeedscopeHaveNanoseconds(String flag, String name, long milliseconds) {
        Path file = export("pprof", woken(), flag, "--tid", 7);
        assertThat(Run.in(folder, Prerequisites.tool("go"), "tool", "pprof", "-top", "-unit=ns", file)
                        .succeeded()
                        .out())
                .contains("Type: " + name, "of " + milliseconds * MS + "ns total")
                .containsPattern("500000000ns .* \\[blocked");
        assertThat(export("speedscope", woken(), flag, "--tid", 7))
                .content()
                .containsPattern("\"unit\": ?\"nanoseconds\"")
                .containsPattern("\"endValue\": ?" + milliseconds * MS);
    }

    @Test
    void parquetPointsToItsTableOfWaits() {
        Path tables = folder.resolve("tables");
        assertThat(Pugmark.run("export", "--format", "parquet", "-i", woken(), "--off-cpu", "-o", tables)
                        .err())
                .contains("the table waits is always written");
        assertThat(tables).doesNotExist();
    }

    @ParameterizedTest
    @CsvSource({"--weight, samples", "--event, cpu-clock"})
    void durationsAreNeverCounted(String flag, String value) {
        assertThat(Pugmark.run("export", "--format", "folded", "-i", woken(), "--wall", flag, value)
                        .err())
                .contains("give nanoseconds", "leave out " + flag);
    }

    @Test
    void aPageOfWaitsNeedsSwitches() {
        Path file = new Recordings().sample(Recordings.USER, 7, 0x1000).writeTo(folder.resolve("plain.data"));
        Run run = Pugmark.run("view", "-i", file, "--off-cpu", "-o", "-");
        assertThat(run.err()).contains("has no context switches");
        assertThat(run.out()).isEmpty();
    }

    @Test
    void oneWaitThatDoubledIsBeyondNoise() {
        assertThat(compare(1, 1000, 1, 2000).out())
                .contains("1000000000 nanoseconds of off-cpu time")
                .containsPattern("\\+100.00% +\\d+.\\d+% \\*  \\[blocked");
    }

    @Test
    void theNumberOfWaitsDoesNotChangeTheNoise() {
        assertThat(compare(1, 1000, 1, 1010).lines().subList(2, 8))
                .isEqualTo(compare(500, 2, 101, 10).lines().subList(2, 8))
                .anyMatch(line -> line.matches(".* \\+1.00% +\\d+.\\d+% +\\[blocked.*"));
    }

    private Run compare(int countBefore, long before, int countAfter, long after) {
        return Pugmark.run(
                        "diff", "--off-cpu", "--absolute", naps("a", countBefore, before), naps("b", countAfter, after))
                .succeeded();
    }

    private Path naps(String name, int count, long milliseconds) {
        Recordings recording = new Recordings().withFlag(CONTEXT_SWITCH).at(MS).exec(7, "sleeper");
        long time = 2 * MS;
        for (int i = 0; i < count; i++, time += (milliseconds + 1) * MS) {
            recording
                    .at(time)
                    .sideBand(SWITCH, OUT, 7, 7)
                    .at(time + milliseconds * MS)
                    .sideBand(SWITCH, 0, 7, 7);
        }
        return recording.at(time).exit(7).writeTo(folder.resolve(name));
    }

    /** The reader is blocked for 400 ms until the writer wakes it, and for 100 ms until an interrupt does. */
    private Path woken() {
        byte[] format = """
                name: sched_waking
                ID: 0
                format:
                field:pid_t pid; offset:8; size:4; signed:1;
                """.getBytes(UTF_8);
        // Tracing data with one system, as in ExportsTest. The raw field has its flags in the third byte.
        return new Recordings()
                .withType(2)
                .withPeriod(1)
                .withFlag(CONTEXT_SWITCH)
                .withFields(1 << 10, 0, 0)
                .withFeature(
                        1, new byte[17], new byte[18], 0, 1, "sched\0".getBytes(UTF_8), 1, (long) format.length, format)
                .at(1000 * MS)
                .exec(7, "reader")
                .exec(8, "writer")
                .at(1010 * MS)
                .sideBand(SWITCH, OUT, 7, 7)
                .at(1410 * MS)
                .sample(Recordings.USER, 8, 8, 0x1000, new long[0], 12, 0, 8, 7)
                .at(1430 * MS)
                .sideBand(SWITCH, 0, 7, 7)
                .at(1440 * MS)
                .sideBand(SWITCH, OUT, 7, 7)
                .at(1540 * MS)
                .sample(Recordings.USER, 8, 8, 0x1000, new long[0], 12, 0x08 << 16, 8, 7)
                .at(1545 * MS)
                .sideBand(SWITCH, 0, 7, 7)
                .at(1550 * MS)
                .exit(7)
                .writeTo(folder.resolve("woken.data"));
    }

    private Path export(String format, Path input, Object... flags) {
        Path file = folder.resolve(format);
        Pugmark.run(Stream.concat(Stream.of("export", "--format", format, "-i", input, "-o", file), Stream.of(flags))
                        .toArray())
                .succeeded();
        return file;
    }
}
