package dev.pugmark.e2e.flow.arm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.EtmRecordings;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A program is logged under QEMU and encoded as a trace. gcov counts a build of the same source. */
class CoverageTest {
    private static final Pattern GCOV_LINE = Pattern.compile("(?m)^ *(\\d+|#####)\\*?: *(\\d+):");

    @TempDir
    static Path folder;

    private static Path source;
    private static List<String> text;
    private static String gcov;
    private static Path plain;

    @BeforeAll
    static void runUnderGcovAndQemu() throws IOException {
        source = Prerequisites.root()
                .resolve("pugmark-e2e/src/test/resources/flow/arm/covered.c")
                .toRealPath();
        text = Files.readAllLines(source);
        Run.in(folder, Prerequisites.tool("gcc"), "--coverage", source, "-o", "covered")
                .succeeded();
        Run.in(folder, "./covered").succeeded();
        gcov = Run.in(folder, Prerequisites.tool("gcov"), "--stdout", "--branch-probabilities", "covered.gcda")
                .succeeded()
                .out();
        plain = record("-O0", 0);
    }

    @Test
    void linesAndFunctionsHaveTheCountsOfGcov() {
        Run run = export("-i", plain);
        Map<Integer, Long> ours = linesOf(run.out());
        Map<Integer, Long> theirs = gcovLines();

        assertThat(run.err()).doesNotContain("lower bounds");
        // A label has no code.
        theirs.keySet().removeIf(line -> text.get(line - 1).endsWith(":"));
        assertThat(ours).hasSizeGreaterThan(50).containsAllEntriesOf(theirs);
        // gcov gives no line to a function's prologue and epilogue.
        assertThat(ours.keySet())
                .filteredOn(line -> !theirs.containsKey(line))
                .allMatch(line -> text.get(line - 1).strip().matches("[{}]"));
        assertThat(all("FNDA:(\\d+),(\\w+)", run.out()).map(found -> found.group(2) + " " + found.group(1)))
                .contains("never_called 0")
                .containsExactlyInAnyOrderElementsOf(all("function (\\w+) called (\\d+)", gcov)
                        .map(found -> found.group(1) + " " + found.group(2))
                        .toList());
        assertThat(run.lines())
                .contains("SF:" + source, "FN:" + lineOf("int drain(") + ",drain")
                .contains("BRDA:" + lineOf("a fifth") + ",0,0,8", "BRDA:" + lineOf("a fifth") + ",0,1,32")
                .contains("BRDA:" + lineOf("n > 3") + ",0,0,-", "BRDA:" + lineOf("< -1000") + ",0,0,0");
    }

    @Test
    void optimisedCodeShowsNoLineAsRunThatDidNot() throws IOException {
        String lcov = export("-i", record("-O2", 0)).out();
        Map<Integer, Long> ours = linesOf(lcov);

        assertThat(gcovLines())
                .allSatisfy((line, count) -> assertThat(ours.getOrDefault(line, count) > 0)
                        .as("line %d", line)
                        .isEqualTo(count > 0));
        assertThat(ours).hasSizeGreaterThan(30).containsEntry(lineOf("value > most"), 40L);
        assertThat(lcov).contains("FNDA:40,drain\n", "FNDA:0,never_called\n");
    }

    @Test
    void genhtmlAcceptsItAndRecordingsAddUp() throws IOException {
        Path file = folder.resolve("twice.info");
        export("-i", plain, "-i", Files.copy(plain, folder.resolve("again.data")), "-o", file);
        Run genhtml = Run.in(folder, Prerequisites.tool("genhtml"), "--branch-coverage", "-o", "html", file)
                .succeeded();

        assertThat(genhtml.err()).isEmpty();
        assertThat(genhtml.out()).contains("(5 of 6 functions)", " branches)");
        assertThat(Files.readString(file)).contains("FNDA:2,main\n");
    }

    @Test
    void aTraceWithAGapSaysThatItsCountsAreLowerBounds() throws IOException {
        Run run = export("-i", record("-O1", EtmRecordings.TRUNCATED));

        assertThat(run.err()).contains("the counts are lower bounds");
        assertThat(run.out()).startsWith("# The trace is not whole");
    }

    @Test
    void aFunctionInWhichTheTraceBeginsHasRun() throws IOException {
        // The first instructions of main lie in the first half.
        assertThat(export("-i", record("-Og", 0, 50)).out()).contains("FNDA:1,main\n", "FNDA:0,never_called\n");
    }

    @Test
    void annotateShowsAFunctionThatNeverRan() {
        Run run = Pugmark.run("annotate", "-i", plain, "--symfs", "/", "never_called")
                .succeeded();

        assertThat(run.out()).contains("never_called in covered-O0: 0 executed instructions", "while (n > 3)", "ret");
        assertThat(run.err()).contains("never_called never ran");
        assertThat(Pugmark.run("annotate", "-i", plain, "--symfs", "/", "rounds")
                        .err())
                .contains("no function named rounds");
    }

    @Test
    void whatCannotBeCoveredIsRefusedWithTheReason() throws IOException {
        Path samples = new Recordings().comm(7, 7, "seven").writeTo(folder.resolve("samples.data"));
        Path example = Prerequisites.corpus("kernel-syscall/getpid");

        assertThat(failure("-i", samples)).contains("has no hardware trace");
        assertThat(failure("-i", plain, "--symfs", "/", "--dso", "other"))
                .contains("nothing ran in other", "covered-O0");
        assertThat(failure("-i", example.resolve("perf.data"), "--symfs", example))
                .contains("program: no line table");
    }

    private static Path record(String optimisation, int flags) throws IOException {
        return record(optimisation, flags, 0);
    }

    private static Path record(String optimisation, int flags, int percentLeftOut) throws IOException {
        Binary program = Binary.covered(folder.resolve("covered" + optimisation), optimisation);
        List<Ran> ran = Scheduler.process(new Ran.Who(100, 0, 0, program), program.log());
        EtmRecordings recording = new EtmRecordings(2, 1, EtmRecordings.CONTEXT_ID, 0, true);
        recording
                .records
                .exec(100, "covered")
                .mmap(
                        Recordings.USER,
                        100,
                        Binary.USER_BASE,
                        0x1000,
                        0,
                        program.file().toString());
        byte[] packets = new TraceUnit(EtmRecordings.CONTEXT_ID, false, true, new Random(1))
                .encode(ran.subList(ran.size() * percentLeftOut / 100, ran.size()), 0);
        return recording
                .trace(0, EtmRecordings.RAW | flags, packets)
                .records
                .writeTo(Path.of(program.file() + ".data"));
    }

    private static Run export(Object... flags) {
        return Pugmark.run(Stream.concat(Stream.of("export", "--format", "lcov", "--symfs", "/"), Stream.of(flags))
                        .toArray())
                .succeeded();
    }

    private static String failure(Object... flags) {
        Run run = Pugmark.run(Stream.concat(Stream.of("export", "--format", "lcov"), Stream.of(flags))
                .toArray());
        assertThat(run.status()).isNotZero();
        return run.err();
    }

    private static Map<Integer, Long> linesOf(String lcov) {
        return all("(?m)^DA:(\\d+),(\\d+)", lcov)
                .collect(Collectors.toMap(
                        found -> Integer.valueOf(found.group(1)), found -> Long.valueOf(found.group(2))));
    }

    private static Map<Integer, Long> gcovLines() {
        return GCOV_LINE
                .matcher(gcov)
                .results()
                .collect(Collectors.toMap(
                        found -> Integer.valueOf(found.group(2)),
                        found -> Long.valueOf(found.group(1).replace("#####", "0"))));
    }

    private static Stream<MatchResult> all(String pattern, String in) {
        return Pattern.compile(pattern).matcher(in).results();
    }

    private static int lineOf(String part) {
        return 1
                + IntStream.range(0, text.size())
                        .filter(i -> text.get(i).contains(part))
                        .findFirst()
                        .orElseThrow();
    }
}
