package dev.pugmark.e2e.flow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Every command that reads takes a trace that has no recording, and counts what {@code flow} counts. */
class BareInputsTest {
    @TempDir
    Path folder;

    @Test
    void rawPackets() {
        Path trace = Prerequisites.corpus("intel-pt/static-c");
        check(List.of("--pt", trace.resolve("trace.pt"), "--image", trace.resolve("images/hello")));
    }

    @Test
    void anArmSnapshot() {
        check(List.of("--arm-snapshot", Prerequisites.corpus("coresight/etm4-a57-single-step/snapshot")));
    }

    private void check(List<Object> input) {
        String count = run(input, "flow", "--format", "count").out().strip();
        assertThat(Long.parseLong(count)).isPositive();
        assertThat(run(input, "report", "--stdio").out()).contains("Event count (approx.): " + count);
        assertThat(run(input, "sql", "--format", "csv", "select sum(period) from samples")
                        .out())
                .endsWith("\n" + count + "\n");
        assertThat(run(input, "view", "-o", "-").out()).contains("counted exactly");
        assertThat(run(input.subList(0, 2), "info").out()).contains("bare form");
        assertThat(run(input, "script", "--itrace=i1i", "-F", "ip").lines()).hasSize(Integer.parseInt(count));
        assertThat(run(input, "annotate").out()).containsPattern("\\d% +\\d+ .*\\p{XDigit}+:  ");
        Path archive = folder.resolve("a.pug");
        run(input, "archive", "-o", archive);
        assertThat(run(List.of("-i", archive), "flow", "--format", "count").lines())
                .containsExactly(count);
    }

    private static Run run(List<Object> input, Object... command) {
        return Pugmark.run(Stream.concat(Stream.of(command), input.stream()).toArray())
                .succeeded();
    }
}
