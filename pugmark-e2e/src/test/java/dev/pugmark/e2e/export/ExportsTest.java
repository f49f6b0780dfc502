package dev.pugmark.e2e.export;

import static dev.pugmark.testkit.Recordings.USER;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.text.Numbers;
import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The binary formats, read back by go tool pprof and by protoc. */
class ExportsTest {
    private static final int TRACEPOINT = 2;
    private static final int TRACING_DATA = 1;
    private static final long RAW = 1 << 10;
    private static final long TSC = 1 << 10;
    private static final int SWITCH = 14;
    private static final int SWITCH_CPU_WIDE = 15;
    private static final int OUT = 1 << 13;
    private static final int PREEMPTED = OUT | 1 << 14;

    private final Path examples = Prerequisites.root().resolve("examples");
    private final List<Object> example = List.of("-i", examples.resolve("primes.data.zst"), "--symfs", examples);

    @TempDir
    Path folder;

    @Test
    void pprofHasTheStacksLinesAndTotals() {
        Path file = export("pprof", example);
        Map<String, Long> stacks = new TreeMap<>();
        for (String trace : pprof(file, "-traces").split("-+\\+-+\n", -1)) {
            List<String> frames = trace.lines()
                    .filter(line -> !line.contains(":"))
                    .map(line -> line.strip().replace(" (inline)", ""))
                    .toList();
            if (!frames.isEmpty()) {
                String[] leaf = frames.getFirst().split(" +", -1);
                String callers =
                        String.join(";", frames.subList(1, frames.size()).reversed());
                stacks.merge(callers + ";" + leaf[1], Long.parseLong(leaf[0]), Long::sum);
            }
        }
        assertThat(stacks).isEqualTo(folded(example));
        assertThat(pprof(file, "-top", "-lines", "-sample_index=1"))
                .contains("of 504ms total")
                .containsPattern("69.05% .* divides \\S*primes.c:4 \\(inline\\)");
        assertThat(pprof(file, "-tags")).containsPattern("thread: Total 504.*\n.*: primes");
    }

    @ParameterizedTest
    @ValueSource(strings = {"raw-callchain-branch-3.4.data", "hw-and-sw-3.4.data", "simpleperf-arm64-app.data"})
    void otherPeoplesRecordingsKeepTheirTotals(String name) {
        List<Object> input = List.of("-i", Prerequisites.corpus("perf-data/" + name));
        long samples = sum(folded(input));
        assertThat(samples).isPositive();
        assertThat(pprof(export("pprof", input), "-top")).contains("of " + samples + " total");
        assertThat(sum(new PerfettoTrace(export("perfetto", input)).samples)).isEqualTo(samples);
    }

    @Test
    void perfettoHasTheSamples() {
        assertThat(new PerfettoTrace(export("perfetto", example)).samples).isEqualTo(folded(example));
    }

    @Test
    void perfettoHasEachCallOfATraceAtPerfsTimes() throws IOException {
        Path trace = Prerequisites.corpus("intel-pt/static-c");
        List<Object> input = List.of("-i", trace.resolve("perf.data"), "--symfs", trace.resolve("images"));
        List<PerfettoTrace.Slice> calls = new PerfettoTrace(export("perfetto", input))
                .slices.stream().filter(slice -> !slice.track().contains("/")).toList();
        Matcher line = Pattern.compile("(\\d+) instructions?, (\\d+) ns")
                .matcher(run(input, "flow", "--format", "calls").out());
        assertThat(calls.stream().map(call -> call.instructions() + " " + (call.end() - call.start())))
                .containsExactlyElementsOf(line.results()
                        .map(found -> found.group(1) + " " + found.group(2))
                        .toList());
        assertThat(calls.getLast()).extracting("name", "depth", "instructions").containsExactly("_start", 0, 59_234L);

        Path answers = trace.resolve("expected/perf-branches.txt");
        String branches = Files.exists(answers)
                ? Files.readString(answers)
                : Run.in(folder, Prerequisites.tool("zstd"), "-dc", answers + ".zst")
                        .out();
        PerfettoTrace.Slice main = calls.stream()
                .filter(call -> call.name().equals("main"))
                .findFirst()
                .orElseThrow();
        assertThat(branches.lines().filter(branch -> branch.endsWith(" main+0x0")))
                .anyMatch(branch -> branch.contains(Numbers.seconds(main.start(), true)));
    }

    @Test
    void aTraceFromAPipeGivesTheSameFileWithItsGaps() throws IOException {
        Path recording = Prerequisites.corpus("intel-pt/kernel-user-pipe/perf.data");
        Path piped = folder.resolve("piped");
        try (InputStream in = Files.newInputStream(recording)) {
            assertThat(Pugmark.withInput(in, "export", "--format", "perfetto", "-i", "-", "-o", piped)
                            .succeeded()
                            .err())
                    .contains("gaps (missing code)");
        }
        assertThat(piped).hasSameBinaryContentAs(export("perfetto", List.of("-i", recording)));
        assertThat(new PerfettoTrace(piped).instants).contains("gap: missing code");
    }

    @ParameterizedTest
    @ValueSource(ints = {SWITCH, SWITCH_CPU_WIDE})
    void spansFollowTheSwitches(int type) {
        Recordings recording = new Recordings().at(1000).exec(7, "work");
        // The switch in before the one at 7000 is lost.
        int[][] switches = {{2000, PREEMPTED}, {3000, 0}, {5000, OUT}, {7000, OUT}, {8000, 0}};
        for (int[] next : switches) {
            recording.at(next[0]).sideBand(type, next[1], 7, 7, type == SWITCH ? new Object[0] : new Object[] {0, 0});
        }
        recording
                .at(9000)
                .exit(7)
                .at(9500)
                .sideBand(type, OUT, 7, 7, type == SWITCH ? new Object[0] : new Object[] {0, 0});
        Path file = recording.at(20_000).sample(USER, 8, 0x1000).writeTo(folder.resolve("switches.data"));
        assertThat(spans(List.of("-i", file)))
                .containsExactly(
                        "7/CPU state on CPU 1000 2000",
                        "7/CPU state off CPU, preempted 2000 3000",
                        "7/CPU state on CPU 3000 5000",
                        "7/CPU state unknown 5000 7000",
                        "7/CPU state off CPU 7000 8000",
                        "7/CPU state on CPU 8000 9000");
        assertThat(spans(List.of("-i", file, "--time", "0.0000025,0.000004")))
                .containsExactly("7/CPU state off CPU, preempted 2500 3000", "7/CPU state on CPU 3000 4000");
        assertThat(spans(List.of("-i", file, "--tid", 8))).isEmpty();
    }

    @Test
    void spansFollowTheSchedulersTracepoint() {
        byte[] format = """
                name: sched_switch
                ID: 0
                format:
                field:pid_t prev_pid; offset:0; size:4; signed:1;
                field:long prev_state; offset:4; size:8; signed:1;
                field:pid_t next_pid; offset:12; size:4; signed:1;
                """.getBytes(UTF_8);
        // The magic, an empty version, the byte order and two sizes; two empty headers; no ftrace events; one system.
        Recordings recording = new Recordings()
                .withType(TRACEPOINT)
                .withPeriod(1)
                .withFields(RAW, 0, 0)
                .withFeature(
                        TRACING_DATA,
                        new byte[17],
                        new byte[18],
                        0,
                        1,
                        "sched\0".getBytes(UTF_8),
                        1,
                        (long) format.length,
                        format)
                .at(500)
                .fork(7, 7, 1)
                .fork(8, 8, 1);
        int[][] switches = {{2000, 0, 0, 7}, {3000, 7, 0x100, 8}, {4000, 8, 1, 7}, {6000, 7, 1, 8}};
        for (int[] next : switches) {
            recording
                    .at(next[0])
                    .sample(
                            Recordings.KERNEL,
                            next[1],
                            next[1],
                            0x1000,
                            new long[0],
                            20,
                            next[1],
                            (long) next[2],
                            next[3],
                            0);
        }
        // The tracepoint may have been off until its first sample, so nothing is known of 8 before it runs.
        assertThat(spans(List.of("-i", recording.writeTo(folder.resolve("sched.data")))))
                .containsExactlyInAnyOrder(
                        "7/CPU state off CPU, ready 500 2000",
                        "7/CPU state on CPU 2000 3000",
                        "7/CPU state off CPU, preempted 3000 4000",
                        "7/CPU state on CPU 4000 6000",
                        "8/CPU state on CPU 3000 4000",
                        "8/CPU state off CPU 4000 6000");
    }

    @Test
    void aTraceWithoutTimesIsLaidOutByInstructions() throws IOException {
        Path trace = Prerequisites.corpus("intel-pt/static-c");
        ByteBuffer bytes =
                ByteBuffer.wrap(Files.readAllBytes(trace.resolve("perf.data"))).order(ByteOrder.LITTLE_ENDIAN);
        int config = (int) bytes.getLong(24) + 8;
        Path file = Files.write(
                folder.resolve("untimed.data"),
                bytes.putLong(config, bytes.getLong(config) & ~TSC).array());
        List<PerfettoTrace.Slice> calls =
                new PerfettoTrace(export("perfetto", List.of("-i", file, "--symfs", trace.resolve("images")))).slices;
        assertThat(calls).allMatch(call -> call.end() - call.start() == call.instructions());
        assertThat(calls.getLast().end()).isEqualTo(59_234);
    }

    @ParameterizedTest
    @ValueSource(strings = {"html", "flamegraph", "pprof", "firefox", "perfetto", "speedscope"})
    void anEmptyRecordingIsExportedWithARemark(String format) {
        Path empty = new Recordings().comm(1, 1, "idle").writeTo(folder.resolve("empty.data"));
        Path file = folder.resolve("out");
        assertThat(run(List.of("-i", empty), "export", "--format", format, "-o", file)
                        .err())
                .contains("has no samples");
        assertThat(file).isNotEmptyFile();
    }

    private List<String> spans(List<Object> input) {
        return new PerfettoTrace(export("perfetto", input))
                .slices.stream()
                        .map(span -> span.track() + " " + span.name() + " " + span.start() + " " + span.end())
                        .toList();
    }

    private Path export(String format, List<Object> input) {
        Path file = folder.resolve(format);
        run(input, "export", "--format", format, "-o", file);
        return file;
    }

    /** Without the threads' names. */
    private static Map<String, Long> folded(List<Object> input) {
        Map<String, Long> stacks = new TreeMap<>();
        for (String line : run(input, "export", "--format", "folded").lines()) {
            int space = line.lastIndexOf(' ');
            stacks.merge(
                    line.substring(line.indexOf(';') + 1, space), Long.parseLong(line.substring(space + 1)), Long::sum);
        }
        return stacks;
    }

    private static long sum(Map<String, Long> stacks) {
        return stacks.values().stream().mapToLong(Long::longValue).sum();
    }

    private static Run run(List<Object> input, Object... command) {
        return Pugmark.run(Stream.concat(Stream.of(command), input.stream()).toArray())
                .succeeded();
    }

    private String pprof(Path file, String... flags) {
        List<Object> command = new ArrayList<>(List.of(Prerequisites.tool("go"), "tool", "pprof"));
        command.addAll(List.of(flags));
        command.add(file);
        return Run.in(folder, command.toArray()).succeeded().out();
    }
}
