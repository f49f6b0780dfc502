package dev.pugmark.e2e.export;

import static dev.pugmark.testkit.Recordings.KERNEL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiffTest {
    private static final int KSYMBOL = 17;
    private static final int EXCLUDE_KERNEL = 5;

    @TempDir
    Path folder;

    private int files;

    @Test
    void functionsAreMatchedByNameWhereverTheyLie() {
        Path before = recording(0x1000, Map.of("parse.isra.0", 400, "parse.cold", 100, "eval", 490, "old", 10));
        Path after = recording(0x9000, Map.of("parse", 700, "eval.llvm.123", 295, "\033[2Jnew", 5));
        assertThat(Pugmark.run("diff", before, after).lines())
                .containsSubsequence(
                        "   50.00%   70.00%  +20.00%    7.68% *  parse [kernel]",
                        "   49.00%   29.50%  -19.50%    7.66% *  eval [kernel]",
                        "    1.00%    0.00%   -1.00%    1.19%    old [kernel]  (gone)",
                        "    0.00%    0.50%   +0.50%    0.87%    \\x1b[2Jnew [kernel]  (new)",
                        "# 2 of 4 functions changed beyond noise");
        Run failed = Pugmark.run("diff", before, after, "--fail-above", "19.9");
        assertThat(failed.status()).isEqualTo(3);
        assertThat(failed.err()).contains("parse [kernel] changed by +20.00%").doesNotContain("eval");
        Pugmark.run("diff", before, after, "--fail-above", "20.1%").succeeded();
    }

    /** A function of 40% gets 10% slower. Runs agree to a third of a point, which is far less than sampling's noise. */
    @Test
    void severalRunsAreJudgedByTheirSpread() {
        Random random = new Random(4);
        int caught = 0;
        int alarms = 0;
        for (int trial = 0; trial < 20; trial++) {
            List<Path> before = runs(random, 400);
            caught += diff(before, runs(random, 440), "1.5").status() == 3 ? 1 : 0;
            alarms += diff(before, runs(random, 400), "0").status() == 0 ? 0 : 1;
        }
        assertThat(caught).isEqualTo(20);
        assertThat(alarms).isLessThan(2);
    }

    @Test
    void aGateThatTheDataCannotHoldIsAUsageError() {
        Path before = recording(0x1000, Map.of("hot", 400, "rest", 600));
        Run run = Pugmark.run("diff", before, recording(0x1000, Map.of("hot", 440, "rest", 600)), "--fail-above", 2);
        assertThat(run.status()).isEqualTo(2);
        assertThat(run.out()).containsPattern("smallest change that would show in any of them is 7\\.\\d\\d%");
        assertThat(run.err()).contains("asks for more than these recordings can show", "profile -r");
        Random random = new Random(1);
        assertThat(diff(runs(random, 400), runs(random, 400), "0.01").err())
                .contains("more or longer runs")
                .doesNotContain("profile -r");
        assertThat(diff(List.of(before, before), List.of(before), "2").err()).contains("named twice");
        assertThat(Pugmark.run("diff", "--before", before).err()).contains("both sides");
    }

    private List<Path> runs(Random random, int hot) {
        return Stream.generate(() -> recording(
                        0x1000,
                        Map.of(
                                "hot", hot + (int) random.nextGaussian(0, 4),
                                "rest", 590 + (int) random.nextGaussian(0, 4),
                                "rare", random.nextInt(3))))
                .limit(5)
                .toList();
    }

    private static Run diff(List<Path> before, List<Path> after, String limit) {
        return Pugmark.run(
                Stream.of(List.of("diff", "--fail-above", limit, "--before"), before, List.of("--after"), after)
                        .flatMap(List::stream)
                        .toArray());
    }

    @Test
    void eventsThatAreNotComparedAreNamed() {
        Path file = Prerequisites.corpus("perf-data/arm64-three-events-4.0.data");
        assertThat(Pugmark.run("diff", file, file).succeeded().err())
                .containsPattern("only \\S+ is compared, not \\S+, ");
        assertThat(Pugmark.run("diff", file, file, "-e", "cycles").succeeded().err())
                .doesNotContain("is compared");
        assertThat(Pugmark.run("diff", "-", "-").err()).contains("only one of the recordings");
    }

    @Test
    void aLargeChangeInFewSamplesIsNoise() {
        Pugmark.run(
                        "diff",
                        recording(0x1000, Map.of("a", 5, "b", 5)),
                        recording(0x1000, Map.of("a", 8, "b", 2)),
                        "--fail-above",
                        0)
                .succeeded();
    }

    @Test
    void oneStraySampleInAShortRecordingIsNoise() {
        Pugmark.run("diff", recording(0, Map.of("a", 20_000)), recording(0, Map.of("a", 99, "b", 1)), "--fail-above", 0)
                .succeeded();
    }

    @Test
    void anEvenSlowdownShowsOnlyInAbsoluteTerms() {
        Path before = recording(0x1000, Map.of("a", 500, "b", 500));
        Path after = recording(0x1000, Map.of("a", 750, "b", 750));
        assertThat(Pugmark.run("diff", before, after, "--fail-above", 10)
                        .succeeded()
                        .err())
                .contains("the total changed by +50.00%", "--absolute");
        Run absolute = Pugmark.run("diff", before, after, "--fail-above", 30, "--absolute");
        assertThat(absolute.status()).isEqualTo(3);
        assertThat(absolute.out()).contains("50.00%   75.00%  +25.00%");
        assertThat(absolute.err()).contains("all functions together changed by +50.00%");
    }

    @Test
    void samplingTheSameWorkTwiceSeldomRaisesAnAlarm() {
        Random random = new Random(8);
        int alarms = 0;
        for (int trial = 0; trial < 60; trial++) {
            alarms += Pugmark.run("diff", sampled(random, 400), sampled(random, 1200), "--fail-above", 0)
                                    .status()
                            == 0
                    ? 0
                    : 1;
        }
        assertThat(alarms).isLessThan(2);
    }

    @Test
    void exactCountsHaveNoNoise() {
        Path traces = Prerequisites.corpus("intel-pt");
        Run run = Pugmark.run(
                "diff",
                traces.resolve("static-c/perf.data"),
                traces.resolve("static-cxx/perf.data"),
                "--absolute",
                "--children",
                "--json",
                "--symfs-before",
                traces.resolve("static-c/images"),
                "--symfs",
                traces.resolve("static-cxx/images"));
        assertThat(run.succeeded().out())
                .containsPattern(
                        "\"name\":\"_start\",[^}]*\"before\":59234,\"after\":91452,[^}]*\"noise_percent\":0.0,\"exceeds_noise\":true");
    }

    @Test
    void eventsMatchWhateverTheirModifiers() {
        Path userOnly = new Recordings()
                .withFlag(EXCLUDE_KERNEL)
                .sample(KERNEL, 1, 0x1000)
                .writeTo(folder.resolve("user.data"));
        assertThat(Pugmark.run("diff", recording(0, Map.of("a", 5)), userOnly)
                        .succeeded()
                        .err())
                .contains("not recorded alike", "cpu-clock:u");
    }

    @Test
    void whatCannotBeComparedIsRefused() {
        Path good = recording(0x1000, Map.of("a", 5));
        Path cycles = new Recordings().withType(0).sample(KERNEL, 1, 0x1000).writeTo(folder.resolve("cycles.data"));
        Map<List<Object>, String> refusals = Map.of(
                List.of("diff", good, recording(0, Map.of())), "has no samples",
                List.of("diff", good, cycles), "no event in common",
                List.of("diff", good, folder.resolve("missing")), "no such file",
                List.of("diff", good, good, "--comm", "nobody"), "that pass the filters",
                List.of("diff", good, good, "--html", good), "this command reads it",
                List.of("diff", good, good, "--fail-above", "NaN"), "takes a percentage");
        refusals.forEach((words, message) -> {
            Run run = Pugmark.run(words.toArray());
            assertThat(run.status()).isEqualTo(1);
            assertThat(run.err()).contains(message).doesNotContain("internal error");
        });
    }

    private Path sampled(Random random, int samples) {
        Map<String, Integer> counts = new TreeMap<>();
        for (int i = 0; i < samples; i++) {
            counts.merge("f" + Math.round(5 * random.nextExponential()), 1, Integer::sum);
        }
        return recording(0x1000, counts);
    }

    /** The functions are named by the recording itself, as the kernel's generated code is. */
    private Path recording(long base, Map<String, Integer> samples) {
        Recordings recording = new Recordings().comm(1, 1, "build" + files);
        long address = base;
        for (Map.Entry<String, Integer> function : new TreeMap<>(samples).entrySet()) {
            address += 0x40;
            recording.sideBand(KSYMBOL, 0, 1, 1, address, 0x40, (short) 1, (short) 0, function.getKey());
            for (int i = 0; i < function.getValue(); i++) {
                recording.sample(KERNEL, 1, address);
            }
        }
        return recording.writeTo(folder.resolve(files++ + ".data"));
    }
}
