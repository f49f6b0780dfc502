package dev.pugmark.e2e;

import static dev.pugmark.testkit.Recordings.USER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Programs;
import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Reports of a made-up recording of a real binary, so that perf and we see the same and there are no ties. */
class ReportTest {
    private static final long BASE = 0x1000_0000;

    @TempDir
    static Path folder;

    private static Path recording;

    @BeforeAll
    static void record() throws IOException {
        Path work = Programs.build(folder, "work");
        Map<String, Long> at = new HashMap<>();
        Stream.of("main", "first", "second", "leaf", "hidden")
                .forEach(name -> at.put(name, BASE + Programs.addressOf(work, name) + 1));
        Recordings made = new Recordings()
                .comm(1, 1, "one")
                .mmap(USER, 1, BASE, 0x10000, 0, work.toString(), Programs.buildId(work))
                .fork(2, 2, 1)
                .comm(2, 2, "two");
        List<String> stacks = List.of(
                "310 1 hidden leaf first main",
                "170 1 leaf first second main",
                "93 1 leaf second main",
                "41 1 first first second main",
                "2 1 second main",
                "16 2 hidden second main",
                "7 2 second main",
                "361 2 leaf main");
        for (String stack : stacks) {
            String[] words = stack.split(" ", -1);
            for (int i = 0; i < Integer.parseInt(words[0]); i++) {
                made.sample(
                        USER,
                        Integer.parseInt(words[1]),
                        at.get(words[2]),
                        Stream.of(words).skip(3).mapToLong(at::get).toArray());
            }
        }
        recording = made.writeTo(folder.resolve("perf.data"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "-n",
                "--no-children",
                "--no-children -g caller",
                "-g callee",
                "--no-children -s sym",
                "-g none --show-total-period",
                "--no-children -g flat",
                "--no-children -g folded,count",
                "--percent-limit 15",
                "--no-children -g graph,10",
                "--no-children -g none -s pid,dso",
                "--no-children -g none -s cpu",
                "--no-children -g none -s srcline",
                "--no-children -g none -s srcfile",
                "--no-children -g none --comms two",
                "--no-children -g none --tid 2 --percentage relative",
                "--no-children -g none --symbols leaf",
                "--no-children -g none --dsos work",
                "--no-children -g none --cpu 0",
                "--no-children -g none --time 1.0001,1.0005",
                "--no-children -g none -t ,"
            })
    void rowsAndGraphsArePerfs(String flags) {
        Object[] words = Stream.concat(
                        Stream.of("report", "--stdio", "--no-inline", "-i", recording), Stream.of(flags.split(" ")))
                .toArray();
        Run perf = Run.in(
                folder,
                Stream.concat(Stream.of(Prerequisites.newPerf()), Stream.of(words))
                        .toArray());
        Run ours = Pugmark.run(words);
        if (flags.matches(".*--(comms|symbols|dsos).*")) {
            // perf drops the column that a filter leaves one value in.
            assertThat(body(ours).stream().map(line -> line.substring(0, line.indexOf('%'))))
                    .isEqualTo(body(perf).stream()
                            .map(line -> line.substring(0, line.indexOf('%')))
                            .toList());
        } else {
            assertThat(body(ours)).isNotEmpty().isEqualTo(body(perf));
        }
    }

    @Test
    void stretchesOfTimeStayInOrder() {
        assertThat(body(Pugmark.run(
                        "report",
                        "-i",
                        recording,
                        "--no-children",
                        "-g",
                        "none",
                        "-s",
                        "time",
                        "--time-quantum",
                        "600us",
                        "-n")))
                .containsExactly(" 19.50% 195 0.999600", " 60.00% 600 1.000200", " 20.50% 205 1.000800");
    }

    @Test
    void slicesOfTheRecordingShareNoSample() {
        int total = IntStream.rangeClosed(1, 4)
                .map(slice -> Pugmark.run("script", "-i", recording, "-F", "tid", "--time", "25%/" + slice)
                        .lines()
                        .size())
                .sum();
        assertThat(total).isEqualTo(1000);
    }

    @Test
    void foldedStacksAreSortedAndAddUp() {
        assertThat(Pugmark.run("export", "--format", "folded", "--no-inline", "-i", recording)
                        .lines())
                .containsExactly(
                        "one;main;first;leaf;hidden 310",
                        "one;main;second 2",
                        "one;main;second;first;first 41",
                        "one;main;second;first;leaf 170",
                        "one;main;second;leaf 93",
                        "two;main;leaf 361",
                        "two;main;second 7",
                        "two;main;second;hidden 16");
        assertThat(Pugmark.run(
                                "export",
                                "--format",
                                "folded",
                                "--no-inline",
                                "--weight",
                                "period",
                                "--pid",
                                "2",
                                "-S",
                                "leaf",
                                "-i",
                                recording)
                        .lines())
                .containsExactly("two;main;leaf 361000");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            report --hierarchy | the option --hierarchy is not supported
            report --sort socket | 'socket' is not supported
            report -g graph,branch | -g branch is not supported
            report --jobs 0 | --jobs takes a number
            report --time 2,1 | ends before it starts
            report --pid x | --pid takes numbers
            report --symfs missing | is not a folder
            report --kallsyms missing | no such file
            script -F ipc2 | 'ipc2' is not supported
            script -F addr | have no addr field
            export --format svg | 'svg' is not supported
            export --format folded -e cycles | has no event cycles
            """)
    void whatWeLackIsRefusedByName(String command, String message) {
        Run run = Pugmark.run(Stream.concat(Stream.of(command.split(" ")), Stream.of("-i", recording))
                .toArray());
        assertThat(run.status()).isNotZero();
        assertThat(run.out()).isEmpty();
        assertThat(run.err()).hasLineCount(1).contains(message);
    }

    /** The rows and graphs, with the spaces between columns collapsed. */
    private static List<String> body(Run report) {
        return report.lines().stream()
                .filter(line -> !line.isBlank() && !line.startsWith("#"))
                .map(line -> line.matches(" *[\\d.]+% *[ ,].*")
                        ? (" " + line)
                                .replaceAll(" +", " ")
                                .replaceAll(" ?, ?", ",")
                                .stripTrailing()
                        : line.stripTrailing())
                .toList();
    }
}
