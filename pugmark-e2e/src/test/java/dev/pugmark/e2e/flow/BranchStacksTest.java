package dev.pugmark.e2e.flow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The branch stacks of ordinary recordings, against perf. */
class BranchStacksTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "lbr-4.14.data",
                "amd-branch-spec-5.19.data",
                "arm64-branch-hw-index-5.15.data",
                "raw-callchain-branch-3.4.data"
            })
    void scriptPrintsWhatPerfPrints(String name) {
        Path file = Prerequisites.corpus("perf-data/" + name);
        Run perf = Run.in(file.getParent(), Prerequisites.newPerf(), "script", "-i", file, "-F", "brstack")
                .succeeded();
        CorpusTest.assertSame(
                Pugmark.run("script", "-i", file, "-F", "brstack").succeeded().out(), perf.out());
    }

    @Test
    void reportCountsEachBranchAsPerfDoes() {
        Path file = Prerequisites.corpus("perf-data/lbr-4.14.data");
        List<Object> flags =
                List.of("report", "-i", file, "-b", "--stdio", "-q", "-n", "-s", "dso_from,dso_to,mispredict");
        Run perf = Run.in(
                file.getParent(),
                Stream.concat(Stream.of(Prerequisites.newPerf()), flags.stream())
                        .toArray());
        assertThat(rows(Pugmark.run(flags.toArray()))).isNotEmpty().containsExactlyInAnyOrderElementsOf(rows(perf));
    }

    @Test
    void reportSaysWhenThereAreNone() {
        Run run = Pugmark.run("report", "-b", "-i", Prerequisites.corpus("intel-pt/asm-64/perf.data"));
        assertThat(run.status()).isNotZero();
        assertThat(run.err()).contains("has no branch stacks");
    }

    private static List<String> rows(Run run) {
        return run.lines().stream()
                .filter(line -> !line.isBlank())
                .map(line -> line.strip().replaceAll(" +", " "))
                .toList();
    }
}
