package dev.pugmark.export.text.flow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.machine.image.SymbolOptions;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.SampleFilter;
import dev.pugmark.pass.TimeRanges;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Finding one call among a function's many, in traces from real hardware. */
class SlowCallsTest {
    private static final Pattern CAUSE = Pattern.compile(" +([-+]?\\d+) +([-+]?\\d+) +([-+]?\\d+) +(.*)");

    @Test
    void timeThatWasNotTracedIsShownAsSuch() {
        assertThat(columnsCut(flow("static-cxx", "calls", report -> report.function = "malloc:12")))
                .containsExactly(
                        "malloc {",
                        "  _int_malloc {",
                        "    [not traced: interrupt or fault]  1905 ns",
                        "  } _int_malloc  146 instructions, 2724 ns",
                        "} malloc  188 instructions, 2784 ns");
    }

    @Test
    void theCausesOfASlowCallAddUpToItsExcess() {
        Run run = flow("static-cxx", "durations", report -> report.function = "malloc:12");

        assertThat(run.out())
                .contains("malloc: 13 complete calls", "median, malloc:9", "the slowest is malloc:12, with 2784 ns");
        List<Matcher> causes = run.lines().stream()
                .dropWhile(line -> !line.endsWith("cause"))
                .map(CAUSE::matcher)
                .filter(Matcher::matches)
                .toList();
        assertThat(causes.getFirst().group())
                .contains("+1905")
                .endsWith("[not traced: interrupt or fault] in _int_malloc");
        assertThat(causes.getLast().group(1)).isEqualTo("+" + (2784 - 152));
        for (int column = 1; column <= 3; column++) {
            long sum = 0;
            for (Matcher cause : causes.subList(0, causes.size() - 1)) {
                sum += Long.parseLong(cause.group(column));
            }
            assertThat(sum).isEqualTo(Long.parseLong(causes.getLast().group(column)));
        }
    }

    @Test
    void theSlowestCallsAreChosenForAnyFormat() {
        Consumer<FlowReport> slowest = report -> {
            report.function = "malloc";
            report.slowest = 2;
            report.levels = 1;
        };
        assertThat(flow("static-cxx", "calls", slowest).lines())
                .filteredOn(line -> line.matches("# malloc:\\d+"))
                .containsExactly("# malloc:1", "# malloc:12");
        assertThat(flow("static-cxx", "count", slowest).out()).isEqualTo(1667 + 188 + "\n");
    }

    @Test
    void aLimitOfDepthOrDurationLeavesTheOtherCallsAsTheyWere() {
        List<String> all = ends(flow("static-cxx", "calls", _ -> {}));

        assertThat(ends(flow("static-cxx", "calls", report -> report.levels = 3)))
                .isEqualTo(
                        all.stream().filter(line -> !line.startsWith("      ")).toList());
        assertThat(ends(flow("static-cxx", "calls", report -> report.minDuration = 3000)))
                .hasSizeGreaterThan(20)
                .isEqualTo(all.stream()
                        .filter(line -> Long.parseLong(line.replaceAll(".* (\\d+) ns", "$1")) >= 3000)
                        .toList());
    }

    @Test
    void theTimesOfACallShowItWholeAndNothingFromOutside() {
        SampleFilter.TimeRange call = TimeRanges.parseOfTrace(
                        "11609602478819166,11609602478821950",
                        Input.of(Prerequisites.corpus("intel-pt/static-cxx/perf.data")))
                .getFirst();
        Consumer<FlowReport> during = report -> report.filter =
                new SampleFilter(Set.of(), IntSet.of(), IntSet.of(), IntSet.of(), List.of(call), Set.of(), Set.of());

        assertThat(columnsCut(flow("static-cxx", "calls", during)))
                .contains("        } malloc  188 instructions, 2784 ns");
        assertThat(flow("static-cxx", "text", during).lines())
                .hasSizeGreaterThan(188)
                .allSatisfy(
                        line -> assertThat(Long.parseLong(line.substring(0, 18).replace(".", "")))
                                .isBetween(call.from(), call.to()));
    }

    @Test
    void aCallThroughThePltIsOneOfItsTarget() {
        assertThat(columnsCut(flow("dynamic-c", "calls", report -> report.function = "malloc")))
                .first()
                .isEqualTo("malloc  13 instructions, 158 ns  [via malloc@plt]");
        assertThat(flow("dynamic-c", "thunks", _ -> {}).out()).containsPattern("1  PLT or veneer +malloc@plt");
        assertThat(flow("dynamic-c", "calls", report -> report.function = "malloc@plt")
                        .err())
                .contains("is a thunk");
    }

    @Test
    void aCallThatIsNotThereIsExplained() {
        Run past = flow("dynamic-c", "durations", report -> report.function = "malloc:2");
        assertThat(past.err()).endsWith("malloc was called only 1 time, not counting 1 call inside its own");
        assertThat(past.out()).isEmpty();
        assertThat(past.status()).isOne();
        Run absent = flow("static-cxx", "text", report -> report.function = "absent");
        assertThat(absent.err()).contains("no function named absent ran");
        assertThat(absent.status()).isOne();
        assertThat(flow("static-cxx", "calls", report -> report.minDuration = 1_000_000_000)
                        .err())
                .contains("no call took 1000000000 ns or more");
        assertThat(flow("static-cxx", "calls", report -> report.function = "malloc:0")
                        .err())
                .contains("counted from 1");
        Run open = flow("static-cxx", "durations", report -> report.function = "exit");
        assertThat(open.out()).contains("0 complete calls", "Left out: 1 call");
    }

    /** For each call and each pause: its indented name, its instructions and its time. */
    private static List<String> ends(Run run) {
        return columnsCut(run).stream()
                .filter(line -> line.contains(" ns"))
                .map(line -> line.replace("} ", "").replaceAll(" ns .*", " ns"))
                .toList();
    }

    private static List<String> columnsCut(Run run) {
        return run.lines().stream()
                .map(line -> line.replaceFirst(".*? hello \\d+  ", ""))
                .toList();
    }

    private static Run flow(String name, String format, Consumer<FlowReport> choice) {
        Path folder = Prerequisites.corpus("intel-pt/" + name);
        return Flows.print(
                Input.of(folder.resolve("perf.data")),
                AnalysisOptions.defaults().with(SymbolOptions.under(folder.resolve("images"))),
                format,
                choice);
    }
}
