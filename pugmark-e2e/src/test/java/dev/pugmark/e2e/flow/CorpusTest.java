package dev.pugmark.e2e.flow;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.api.flow.ExecutedRange;
import dev.pugmark.api.flow.ExecutionTrace;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.cli.Console;
import dev.pugmark.cli.Main;
import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Traces from real hardware, against the answers of libipt and perf. */
class CorpusTest {
    private static final String BENCH_SHA256 = "a5f90bf06825c256cbaa44b7d21d0226b1c75d8872ca11ae3366e246f52385c8";

    @ParameterizedTest
    @ValueSource(strings = {"asm-64", "asm-32", "static-c", "static-cxx", "dynamic-c"})
    void instructionsAndPacketsEqualTheAnswers(String name) throws IOException {
        Path folder = Prerequisites.corpus("intel-pt/" + name);
        String answer = answer(folder.resolve("expected/instructions.txt"));
        List<Object> raw = new ArrayList<>(List.of("--pt", folder.resolve("trace.pt")));
        for (String line : Files.readAllLines(folder.resolve("images.tsv"))) {
            raw.addAll(List.of(
                    "--image",
                    folder + "/"
                            + line.replaceFirst("\t", ":")
                                    .replaceFirst("\t", ":")
                                    .replace('\t', '@')));
        }
        for (List<Object> input : List.of(raw, recording(folder))) {
            for (int jobs : new int[] {1, 2, 7}) {
                assertSame(run("flow", input, "--format", "ip", "--strict", "--jobs", jobs), answer);
            }
            assertSame(run("flow", input, "--format", "count"), answer.lines().count() + "\n");
            assertSame(run("flow", input, "--format", "packets"), answer(folder.resolve("expected/packets.txt")));
        }
        assertSame(run("script", recording(folder), "--itrace=i1ie", "-F", "ip").replace(" ", ""), answer);
    }

    @ParameterizedTest
    @ValueSource(strings = {"asm-64", "asm-32", "static-c", "static-cxx", "dynamic-c"})
    void branchesAndTheirTimesEqualPerfs(String name) throws IOException {
        Path folder = Prerequisites.corpus("intel-pt/" + name);
        String ours = run("script", recording(folder), "--itrace=be", "--ns", "-F", "time,flags,ip,addr");
        assertSame(withoutSymbols(ours), withoutSymbols(answer(folder.resolve("expected/perf-branches.txt"))));
    }

    @ParameterizedTest
    @ValueSource(strings = {"kernel-user", "kernel-user-pipe"})
    void tracesWithoutCodeGivePacketsAddressesAndGaps(String name) throws IOException {
        Path folder = Prerequisites.corpus("intel-pt/" + name);
        List<Object> input = List.of("-i", folder.resolve("perf.data"));
        for (int cpu : new int[] {0, 3}) {
            assertSame(
                    run("flow", input, "--format", "packets", "--cpu", cpu),
                    answer(folder.resolve("expected/cpu" + cpu + "-packets.txt")));
        }
        List<String> quick = run("script", input, "--ns", "--itrace=qie", "-F", "time,event,ip")
                .lines()
                .filter(line -> line.contains("instructions"))
                .map(line -> line.strip().replaceFirst(":.* ", "\t"))
                .toList();
        List<String> answer =
                answer(folder.resolve("expected/perf-quick.txt")).lines().toList();
        // perf's times and order are not reliable in a pipe.
        Function<List<String>, String> compared = lines -> name.endsWith("pipe")
                ? lines.stream()
                        .map(line -> line.substring(line.indexOf('\t')))
                        .sorted()
                        .collect(Collectors.joining("\n"))
                : String.join("\n", lines);
        assertSame(compared.apply(quick), compared.apply(answer));

        Run flow = Pugmark.run("flow", "-i", folder.resolve("perf.data"), "--format", "count")
                .succeeded();
        assertThat(flow.out()).isEqualTo("0\n");
        assertThat(flow.err())
                .contains("gap in cpu 3", "missing code at 0xffffffffb960d302", "gaps (missing code): give");
    }

    @ParameterizedTest
    @ValueSource(strings = {"getpid/trace.pt", "mixed/trace.pt", "mixed/trace-pop.pt", "mixed/perf.data"})
    void kernelTracesEqualTheTruthOverLiveText(String name) throws IOException {
        Path trace = Prerequisites.corpus("kernel-syscall/" + name);
        List<Object> input = List.of(
                name.endsWith(".pt") ? "--pt" : "-i",
                trace,
                "--image",
                trace.resolveSibling("kcore.zst"),
                "--image",
                trace.resolveSibling("program"));
        assertSame(run("flow", input, "--format", "ip", "--strict"), answer(trace.resolveSibling("truth")));
    }

    @Test
    void kernelCallsKeepTheirStackThroughRetpolinesAndReturnThunks() {
        Path folder = Prerequisites.corpus("kernel-syscall/mixed");
        List<Object> input = List.of(
                "--pt",
                folder.resolve("trace.pt"),
                "--image",
                folder.resolve("kcore.zst"),
                "--image",
                folder.resolve("program"),
                "--kallsyms",
                folder.resolve("kallsyms.zst"));
        List<String> lines = run("flow", input, "--format", "calls").lines().toList();
        assertThat(lines)
                .anyMatch(line -> line.contains("native_apic_mem_write"))
                .noneMatch(line -> line.contains("return_thunk"));
        // Only a task switch can lose the callers.
        long switches =
                lines.stream().filter(line -> line.contains(" __switch_to {")).count();
        assertThat(lines.stream()
                        .filter(line -> line.contains("callers unknown"))
                        .count())
                .isLessThanOrEqualTo(switches);
    }

    @Test
    void theKernelOnDiskGivesAnErrorToActOnAndNoLoop() {
        Path corpus = Prerequisites.corpus("kernel-syscall");
        Function<String, Run> decode = name -> Pugmark.run(
                "flow",
                "-i",
                corpus.resolve(name + "/perf.data"),
                "--symfs",
                corpus.resolve(name),
                "--image",
                corpus.resolve("vmlinux.zst"),
                "--kaslr",
                name.equals("mixed") ? "11000000" : "32200000",
                "--format",
                "count");
        assertThat(decode.apply("getpid").succeeded().err())
                .contains(
                        "syscall_enter_from_user_mode+0xc",
                        "vmlinux.zst",
                        "instruction 'call",
                        "expected a TIP, found a TNT",
                        "pugmark explain",
                        "1 gap (return after a gap)");
        assertThat(decode.apply("mixed").succeeded().err()).contains("gaps (trace and code disagree)");
    }

    @ParameterizedTest
    @CsvSource({
        "--pt,trace.pt.zst,1",
        "--pt,trace.pt.zst,2",
        "--pt,trace.pt.zst,7",
        "-i,perf.data,1",
        "-i,perf.data,2",
        "-i,perf.data,7"
    })
    void theLargeTraceHasItsDigest(String flag, String file, String jobs) throws NoSuchAlgorithmException {
        Path folder = Prerequisites.corpus("intel-pt-bench");
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        List<String> code =
                flag.equals("-i") ? List.of("--symfs", folder.toString()) : List.of("--image", folder + "/program");
        int status = Main.run(
                List.of(
                        "flow",
                        flag,
                        folder.resolve(file).toString(),
                        code.get(0),
                        code.get(1),
                        "--format",
                        "ip",
                        "--strict",
                        "--jobs",
                        jobs),
                new Console(
                        InputStream.nullInputStream(),
                        new java.security.DigestOutputStream(OutputStream.nullOutputStream(), digest),
                        OutputStream.nullOutputStream()));
        assertThat(status).isZero();
        assertThat(HexFormat.of().formatHex(digest.digest())).isEqualTo(BENCH_SHA256);
    }

    @Test
    void theExactProfileCountsEachInstructionOnceUnderItsStack() {
        List<Object> input = recording(Prerequisites.corpus("intel-pt/static-c"));
        Map<String, Long> sampled = new TreeMap<>();
        for (String sample :
                run("script", input, "--itrace=i1ig64", "-F", "ip,sym").strip().split("\n\n+", -1)) {
            List<String> frames = sample.strip()
                    .lines()
                    .map(line -> line.strip().split(" ", 2)[1])
                    .toList();
            sampled.merge(
                    "hello;" + String.join(";", frames.reversed()).replace("[unknown]", "[hello]"), 1L, Long::sum);
        }
        Map<String, Long> exact = new TreeMap<>();
        run("export", input, "--format", "folded", "-o", "-")
                .lines()
                .forEach(line -> exact.merge(
                        line.substring(0, line.lastIndexOf(' ')),
                        Long.parseLong(line.substring(line.lastIndexOf(' ') + 1)),
                        Long::sum));
        assertThat(exact).isEqualTo(sampled).containsKey("hello;_start;__libc_start_main;main");
        assertThat(run("report", input, "--no-children", "-g", "none", "-n"))
                .contains("Event count (approx.): 59234")
                .containsPattern("38\\d\\d\\d +hello +hello +\\[.] __tunables_init");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "i100i|ip,period,time",
                "i1000ig|ip",
                "i1000il4|ip,brstack",
                "i1i|ip,insn,insnlen",
                "b|ip,addr",
                "c|ip,addr",
                "r|ip,addr",
                "bZ|comm,tid,cpu,ip,addr"
            })
    void samplesEqualPerfs(String itrace, String fields) {
        // In a stack perf names each frame, although no name is asked for.
        Path folder = Prerequisites.corpus("intel-pt/static-c");
        Run perf = Run.in(
                        folder,
                        Prerequisites.newPerf(),
                        "script",
                        "-i",
                        "perf.data",
                        "--symfs",
                        "images",
                        "--itrace=" + itrace,
                        "-F",
                        fields,
                        "--no-inline")
                .succeeded();
        assertSame(
                run("script", recording(folder), "--itrace=" + itrace, "-F", fields, "--no-inline"),
                perf.out().replaceAll("(?m)^(\t *\\w+) .*", "$1"));
    }

    @Test
    void theLibraryGivesTheSameRanges() throws IOException {
        Path folder = Prerequisites.corpus("intel-pt/dynamic-c");
        StringBuilder addresses = new StringBuilder();
        try (Stream<ExecutedRange> ranges = ExecutionTrace.open(folder.resolve("perf.data"))
                .withSymfs(folder.resolve("images"))
                .ranges()) {
            ranges.forEach(range -> {
                assertThat(range.followsGap()).isFalse();
                assertThat(range.tid()).isEqualTo(1404589);
                range.addresses()
                        .forEach(address ->
                                addresses.append(Long.toHexString(address)).append('\n'));
            });
        }
        assertSame(addresses.toString(), answer(folder.resolve("expected/instructions.txt")));
    }

    private static List<Object> recording(Path folder) {
        return List.of("-i", folder.resolve("perf.data"), "--symfs", folder.resolve("images"));
    }

    private static String run(String command, List<Object> input, Object... flags) {
        return Pugmark.run(Stream.of(List.of(command), input, List.of(flags))
                        .flatMap(List::stream)
                        .toArray())
                .succeeded()
                .out();
    }

    private static String withoutSymbols(String branches) {
        return branches.replaceAll("(?m)^ *(\\S+:) +([a-z ]+?) +([0-9a-f]+) .*?=> +([0-9a-f]+).*$", "$1 $2 $3 $4");
    }

    private static String answer(Path plain) throws IOException {
        MappedFile file = MappedFile.open(Files.exists(plain) ? plain : Path.of(plain + ".zst"));
        return new String(file.slice(0, file.size(), ByteOrder.LITTLE_ENDIAN).toArray(0, file.size()), UTF_8);
    }

    /** Names the first line that differs, not megabytes. */
    static void assertSame(String actual, String expected) {
        assertThat(expected).isNotEmpty();
        if (!actual.equals(expected)) {
            String[] ours = (actual + "\n(end)").split("\n", -1);
            String[] theirs = (expected + "\n(end)").split("\n", -1);
            int line = Arrays.mismatch(ours, theirs);
            assertThat(ours[line]).as("line %d", line + 1).isEqualTo(theirs[line]);
        }
    }
}
