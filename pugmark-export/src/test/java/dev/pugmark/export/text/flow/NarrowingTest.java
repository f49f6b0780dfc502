package dev.pugmark.export.text.flow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.machine.image.SymbolOptions;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.SampleFilter;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Choosing a part of a flow, on traces from real hardware. */
class NarrowingTest {
    private static final String INSIDE_MAIN = "11609602.478840,11609602.478860";

    @Test
    void aWindowInsideAFunctionBelongsToItWholly() {
        assertThat(flow("static-cxx", "ip", inMain("main")).out())
                .hasLineCount(2477)
                .isEqualTo(flow("static-cxx", "ip", inMain(null)).out());
    }

    @Test
    void callsThatCrossTheEdgesOfAWindowAreMarkedAndCountedWithinIt() {
        List<String> lines =
                flow("static-cxx", "calls", inMain("main")).out().lines().toList();
        assertThat(lines.getFirst()).endsWith(" main {  [began earlier]");
        assertThat(lines.getLast()).contains("} main  2477 instructions").endsWith("[continues]");
        assertThat(lines).noneMatch(line -> line.contains(" not traced]"));
    }

    @Test
    void aFunctionIsFoundByAnyAlias() {
        Run run = flow("dynamic-c", "calls", report -> report.function = "puts");
        assertThat(run.err()).doesNotContain("no function");
        assertThat(run.out())
                .contains("_IO_puts")
                .isEqualTo(flow("dynamic-c", "calls", report -> report.function = "_IO_puts")
                        .out());
    }

    @Test
    void anEmptyChoiceIsExplained() {
        assertThat(flow("static-cxx", "count", only(" --tid 5", IntSet.of(5), IntSet.of(), List.of()))
                        .err())
                .contains("nothing in the trace matches --tid 5");
        assertThat(flow("kernel-user", "packets", only(" --cpu 9", IntSet.of(), IntSet.of(9), List.of()))
                        .err())
                .contains("nothing in the trace matches --cpu 9");
        assertThat(flow("kernel-user", "packets", only(" --cpu 0", IntSet.of(), IntSet.of(0), List.of()))
                        .err())
                .doesNotContain("matches");
        assertThat(flow("static-cxx", "count", inMain(null)).err()).doesNotContain("matches");
        for (String format : List.of("count", "calls")) {
            assertThat(flow("static-cxx", format, inMain("exit")).err())
                    .contains("exit ran, but not within --time " + INSIDE_MAIN);
        }
    }

    private static Consumer<FlowReport> inMain(String function) {
        SampleFilter.TimeRange window = new SampleFilter.TimeRange(11609602_478840_000L, 11609602_478860_000L);
        return only(" --time " + INSIDE_MAIN, IntSet.of(), IntSet.of(), List.of(window))
                .andThen(report -> report.function = function);
    }

    private static Consumer<FlowReport> only(
            String flags, IntSet tids, IntSet cpus, List<SampleFilter.TimeRange> times) {
        return report -> {
            report.filter = new SampleFilter(Set.of(), IntSet.of(), tids, cpus, times, Set.of(), Set.of());
            report.filterFlags = flags;
        };
    }

    private static Run flow(String name, String format, Consumer<FlowReport> choice) {
        Path folder = Prerequisites.corpus("intel-pt/" + name);
        SymbolOptions symbols = SymbolOptions.under(name.equals("kernel-user") ? null : folder.resolve("images"));
        return Flows.print(
                        Input.of(folder.resolve("perf.data")),
                        AnalysisOptions.defaults().with(symbols),
                        format,
                        choice)
                .succeeded();
    }
}
