package dev.pugmark.cli.flow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The flags that choose a part of a flow, on traces from real hardware. */
class NarrowingTest {
    private static final String INSIDE_MAIN = "--time 11609602.478840,11609602.478860";

    @Test
    void aWindowInsideAFunctionBelongsToItWholly() {
        assertThat(flow("static-cxx", INSIDE_MAIN + " --function main --format ip")
                        .out())
                .hasLineCount(2477)
                .isEqualTo(flow("static-cxx", INSIDE_MAIN + " --format ip").out());
    }

    @Test
    void callsThatCrossTheEdgesOfAWindowAreMarkedAndCountedWithinIt() {
        List<String> lines = flow("static-cxx", INSIDE_MAIN + " --function main --format calls")
                .out()
                .lines()
                .toList();
        assertThat(lines.getFirst()).endsWith(" main {  [began earlier]");
        assertThat(lines.getLast()).contains("} main  2477 instructions").endsWith("[continues]");
        assertThat(lines).noneMatch(line -> line.contains("not traced"));
    }

    @Test
    void aFunctionIsFoundByAnyAlias() {
        Run run = flow("dynamic-c", "--function puts --format calls");
        assertThat(run.err()).doesNotContain("no function");
        assertThat(run.out())
                .contains("_IO_puts")
                .isEqualTo(
                        flow("dynamic-c", "--function _IO_puts --format calls").out());
    }

    @Test
    void anEmptyChoiceIsExplained() {
        assertThat(flow("static-cxx", "--tid 5 --format count").err()).contains("nothing in the trace matches --tid 5");
        assertThat(flow("kernel-user", "--cpu 9 --format packets").err())
                .contains("nothing in the trace matches --cpu 9");
        assertThat(flow("kernel-user", "--cpu 0 --format packets").err()).doesNotContain("matches");
        assertThat(flow("static-cxx", INSIDE_MAIN + " --format count").err()).doesNotContain("matches");
        for (String format : List.of("count", "calls")) {
            assertThat(flow("static-cxx", INSIDE_MAIN + " --function exit --format " + format)
                            .err())
                    .contains("exit ran, but not within " + INSIDE_MAIN);
        }
    }

    private static Run flow(String name, String flags) {
        Path folder = Prerequisites.corpus("intel-pt/" + name);
        List<Object> words = new ArrayList<>(List.of("flow", "-i", folder.resolve("perf.data")));
        if (!name.equals("kernel-user")) {
            words.addAll(List.of("--symfs", folder.resolve("images")));
        }
        words.addAll(List.of(flags.split(" ", -1)));
        return Pugmark.run(words.toArray()).succeeded();
    }
}
