package dev.pugmark.e2e.flow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TraceFlagsTest {
    @Test
    void aPeriodWithoutAUnitIsInNanoseconds() {
        Path trace = Prerequisites.corpus("intel-pt/static-cxx");
        List<List<String>> outputs = Stream.of("i1000", "i1us")
                .map(period -> Pugmark.run(
                                "script",
                                "-i",
                                trace.resolve("perf.data"),
                                "--symfs",
                                trace.resolve("images"),
                                "--itrace=" + period,
                                "-F",
                                "ip")
                        .lines())
                .toList();
        assertThat(outputs.getFirst()).hasSizeGreaterThan(100).isEqualTo(outputs.getLast());
    }

    @Test
    void anExactReportOfAKernelTakesItsLiveText() {
        Path trace = Prerequisites.corpus("kernel-syscall/getpid");
        Run folded = Pugmark.run(
                "export",
                "--format",
                "folded",
                "-i",
                trace.resolve("perf.data"),
                "--symfs",
                trace,
                "--image",
                trace.resolve("kcore.zst"));
        assertThat(folded.lines().stream()
                        .mapToInt(line -> Integer.parseInt(line.substring(line.lastIndexOf(' ') + 1)))
                        .sum())
                .isEqualTo(Run.in(trace, Prerequisites.tool("zstd"), "-dc", "truth.zst")
                        .lines()
                        .size());
    }
}
