package dev.pugmark.e2e.flow.arm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.ByteOrder;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Traces from hardware and from Arm's simulators, against the answers of OpenCSD. */
class CoreSightCorpusTest {
    @TempDir
    Path folder;

    @Test
    void everySnapshotGivesTheRangesContextsAndExceptionsOfItsAnswers() throws IOException {
        int streams = 0;
        for (Path example : cases("{etm3,ptm,etm4,ete}-*")) {
            Map<String, Long> instructions = new TreeMap<>();
            for (Path answer : answersOf(example)) {
                String[] name = answer.getFileName().toString().split("\\.id|\\.txt", -1);
                List<String> expected = linesOf(answer, "range|context|exception");
                List<String> actual = Pugmark.run(
                                "flow",
                                "--arm-snapshot",
                                example.resolve("snapshot"),
                                "--buffer",
                                name[0],
                                "--trace-id",
                                name[1],
                                "--format",
                                "ranges")
                        .lines();
                assertThat(Arrays.mismatch(
                                actual.stream()
                                        .map(CoreSightCorpusTest::withoutThread)
                                        .toArray(),
                                expected.toArray()))
                        .as("first wrong line for %s", answer)
                        .isEqualTo(-1);
                instructions.merge(
                        name[0],
                        expected.stream()
                                .filter(line -> line.startsWith("range"))
                                .mapToLong(line -> Long.parseLong(line.split(" ", -1)[3]))
                                .sum(),
                        Long::sum);
                streams++;
            }
            instructions.forEach((buffer, count) -> assertThat(Pugmark.run(
                                    "flow",
                                    "--arm-snapshot",
                                    example.resolve("snapshot"),
                                    "--buffer",
                                    buffer,
                                    "--format",
                                    "count")
                            .lines())
                    .as("%s %s", example, buffer)
                    .containsExactly("" + count));
        }
        assertThat(streams).isGreaterThanOrEqualTo(53);
    }

    @Test
    void withoutATraceIdEveryStreamIsListedUnderItsName() {
        assertThat(Pugmark.run("flow", "--arm-snapshot", snapshot("etm4-juno-kernel"), "--format", "ranges")
                        .lines())
                .contains("# ETB_0 id 10", "# ETB_0 id 11", "# ETB_0 id 13", "# ETB_0 id 15")
                .filteredOn(line -> line.startsWith("range"))
                .hasSize(6733);
    }

    @ParameterizedTest
    @ValueSource(strings = {"perf.data", "simpleperf.data"})
    void everyRecordingGivesItsContextsWithTheThreadOfItsKernelsLevel(String name) throws IOException {
        int streams = 0;
        for (Path example : cases("perf-el?-{etr,trbe}*")) {
            Pattern field = Pattern.compile(
                    (example.getFileName().toString().startsWith("perf-el1") ? "cid" : "vmid") + "=(\\p{XDigit}+)");
            for (Path answer : answersOf(example)) {
                List<String> expected = new ArrayList<>();
                for (String line : linesOf(answer, "context|exception")) {
                    Matcher id = field.matcher(line);
                    expected.add(id.find() ? line + " tid=" + Long.parseLong(id.group(1), 16) : line);
                }
                Run run = Pugmark.run(
                        "flow",
                        "-i",
                        example.resolve(name),
                        "--trace-id",
                        answer.getFileName().toString().substring(2, 4),
                        "--format",
                        "ranges");
                assertThat(run.lines()).as("%s", answer).isEqualTo(expected);
                assertThat(run.err()).contains("there is no code for the addresses in it");
                streams++;
            }
        }
        assertThat(streams).isGreaterThanOrEqualTo(7);
    }

    @ParameterizedTest
    @ValueSource(strings = {"flow", "report", "script"})
    void missingAuxDataIsNamed(String command) {
        Run run = Pugmark.run(command, "-i", Prerequisites.corpus("coresight/perf-el1-aux-missing/simpleperf.data"));
        assertThat(run.status() != 0).isEqualTo(command.equals("flow"));
        assertThat(run.err())
                .contains("holds no trace bytes: 6 AUX records announce 1535344 bytes", "never wrote it to the file");
    }

    @Test
    void textComesFromObjdumpOrIsTheEncoding() {
        Prerequisites.tool("aarch64-linux-gnu-objdump");
        Object[] command = {"flow", "--arm-snapshot", snapshot("ete-ite"), "--buffer", "ETB_1"};
        assertThat(Pugmark.run(command).out())
                .contains("  bl 0x50050\n", "  ret\n", "[ptwrite payload: 0xffff]")
                .containsPattern("  (ldr|mov) x");
        ProcessBuilder bare = new ProcessBuilder(Pugmark.command(command));
        bare.environment().put("PATH", folder.toString());
        assertThat(Run.of(bare).succeeded().out()).contains("  9400000e  bl 0x50050\n", "  d65f03c0  ret\n");
    }

    @Test
    void otherProtocolsAreNamedAndSkipped() {

        assertThat(Pugmark.run("flow", "--arm-snapshot", snapshot("etm4-juno-kernel"), "--buffer", "ETB_1")
                        .succeeded()
                        .err())
                .contains("(STM_12) is skipped: it is STM");
    }

    @Test
    void remarksAboutGivenCodeArePrinted() throws IOException {
        Path listing =
                Files.writeString(folder.resolve("kernel.txt"), "ffffffff81000000 <f>:\nffffffff81000000:\t90 \tnop\n");
        Run run = Pugmark.run(
                "flow", "--arm-snapshot", snapshot("etm4-juno-kernel"), "--buffer", "ETB_1", "--image", listing);
        assertThat(run.succeeded().err()).contains(listing + " is used at its own addresses");
    }

    @Test
    void wrongChoicesAreAnsweredWithTheRightOnes() {
        Path juno = snapshot("etm4-juno-kernel");
        assertThat(failure("--arm-snapshot", juno, "--buffer", "ETB_9")).contains("it has ETB_0, ETB_1");
        assertThat(failure("--arm-snapshot", juno, "--trace-id", "6f")).contains("unknown trace id 6f", "10, 11");
        assertThat(failure("--arm-snapshot", juno, "--trace-id", "xyz")).contains("in hex");
        assertThat(failure("--arm-snapshot", folder)).contains("snapshot.ini");
        assertThat(failure("--arm-snapshot", juno, "-i", "perf.data")).contains("give one of them");
        assertThat(failure("--arm-snapshot", juno, "--time", "1,2")).contains("--time needs a recording");
        assertThat(failure("--buffer", "ETB_0")).contains("--arm-snapshot");
    }

    @Test
    void packetsAreThoseThatOpenCsdLists() {
        Path snapshot = snapshot("ete-spec-2");
        String theirs = Run.in(folder, Prerequisites.tool("trc_pkt_lister"), "-ss_dir", snapshot, "-logstdout")
                .succeeded()
                .out();
        List<String> ours = Pugmark.run("flow", "--arm-snapshot", snapshot, "--format", "packets")
                .lines();
        assertThat(ours.stream()
                        .filter(line -> line.contains(" atoms "))
                        .map(line -> line.strip().replace("  atoms", "")))
                .isNotEmpty()
                .isEqualTo(Pattern.compile("Idx:(\\d+);.*I_ATOM.*; ([EN]+)")
                        .matcher(theirs)
                        .results()
                        .map(found -> Long.toHexString(Long.parseLong(found.group(1))) + " " + found.group(2))
                        .toList());
    }

    /** Each byte that is changed can send the decoder anywhere. It must end, in the same way on any number of threads. */
    @ParameterizedTest
    @CsvSource({
        "ete-maxspec78, session1.bin, 30",
        "ete-a32-a64, session1.bin, 30",
        "ete-q, session2.bin, 30",
        "etm3-ptm-tc2, cstrace.bin, 4",
        "ptm-a15-retstack, PTM_0_2.bin, 4",
        "etm4-cc1, cstrace.bin, 2",
        "etm4-juno-kernel, cstrace.bin, 5"
    })
    void damagedTracesGiveGaps(String example, String buffer, int rounds) throws IOException {
        Path copy = folder.resolve("copy");
        Run.in(folder, "cp", "-r", "--no-preserve=mode", snapshot(example), copy)
                .succeeded();
        byte[] whole = Files.readAllBytes(copy.resolve(buffer));
        Random random = new Random(11);
        int gaps = 0;
        for (int round = 0; round < rounds; round++) {
            byte[] damaged = Arrays.copyOf(whole, whole.length - random.nextInt(40));
            for (int i = 0; i < 3 + whole.length / 2000; i++) {
                damaged[random.nextInt(damaged.length)] = (byte) random.nextInt();
            }
            Files.write(copy.resolve(buffer), damaged);
            Run run = Pugmark.run("flow", "--arm-snapshot", copy, "--format", "count", "--jobs", "3")
                    .succeeded();
            assertThat(Pugmark.run("flow", "--arm-snapshot", copy, "--format", "count", "--jobs", "1")
                            .out())
                    .isEqualTo(run.out());
            Pugmark.run("flow", "--arm-snapshot", copy, "--format", "calls").succeeded();
            gaps += run.err().contains("(damaged trace)") ? 1 : 0;
        }
        assertThat(gaps).isPositive();
    }

    @Test
    void intelPtHasRangesToo() {
        Path example = Prerequisites.corpus("intel-pt/static-c");
        List<String> ranges = Pugmark.run(
                        "flow",
                        "--pt",
                        example.resolve("trace.pt"),
                        "--image",
                        example.resolve("images/hello"),
                        "--format",
                        "ranges")
                .lines();
        MappedFile answer = MappedFile.open(example.resolve("expected/instructions.txt.zst"));
        List<String> addresses = answer.slice(0, answer.size(), ByteOrder.LITTLE_ENDIAN)
                .string(0)
                .lines()
                .toList();
        int at = 0;
        for (String range : ranges) {
            String[] fields = range.split(" ", -1);
            assertThat(range)
                    .matches(
                            "range " + addresses.get(at) + " \\p{XDigit}+ \\d+ X64 [EN] (i?br(\\.link|\\.ret)?|other)");
            at += Integer.parseInt(fields[3]);
            if (fields[5].equals("N")) {
                assertThat(fields[2]).isEqualTo(addresses.get(at));
            }
        }
        assertThat(at).isEqualTo(addresses.size());
    }

    private static String failure(Object... flags) {
        Run run = Pugmark.run(Stream.concat(Stream.of("flow"), Stream.of(flags)).toArray());
        assertThat(run.status()).isNotZero();
        return run.err();
    }

    private static String withoutThread(String line) {
        int at = line.indexOf(" tid=");
        return at < 0 ? line : line.substring(0, at);
    }

    private static Path snapshot(String example) {
        return Prerequisites.corpus("coresight/" + example + "/snapshot");
    }

    private static List<Path> cases(String glob) throws IOException {
        return list(Prerequisites.corpus("coresight"), glob);
    }

    private static List<Path> answersOf(Path example) throws IOException {
        return list(example.resolve("expected"), "*id??.txt*");
    }

    private static List<Path> list(Path parent, String glob) throws IOException {
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(parent, glob)) {
            return StreamSupport.stream(entries.spliterator(), false).sorted().toList();
        }
    }

    private static List<String> linesOf(Path answer, String kinds) {
        MappedFile file = MappedFile.open(answer);
        Set<String> wanted = Set.of(kinds.split("\\|", -1));
        byte[] text = file.slice(0, file.size(), ByteOrder.LITTLE_ENDIAN).toArray(0, file.size());
        return new String(text, UTF_8)
                .lines()
                .filter(line -> wanted.contains(line.substring(0, Math.max(0, line.indexOf(' ')))))
                .map(line -> line.contains(" cc=") ? line.substring(0, line.indexOf(" cc=")) : line)
                .toList();
    }
}
