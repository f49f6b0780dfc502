package dev.pugmark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The records that {@code script} prints among the samples, against the newest perf. */
class SideRecordsTest {
    @ParameterizedTest
    @CsvSource({
        "perf-data/switch-namespaces-4.14.data, SWITCH",
        "perf-data/simpleperf-lbr-lost.data, LOST",
        "perf-data/pipe-no-attr-ids-4.14.data, MMAP2",
        "intel-pt/dynamic-c/perf.data, COMM"
    })
    void linesAndTheirPlacesEqualPerfs(String name, String type) {
        Path file = Prerequisites.corpus(name);
        String words = "script --show-mmap-events --show-task-events --show-switch-events --show-lost-events -f"
                + " -F comm,tid,time " + (name.startsWith("intel") ? "--itrace=c" : "--no-itrace") + " -i";
        Object[] flags =
                Stream.concat(Stream.of(words.split(" ")), Stream.of(file)).toArray();
        List<String> peer = Run.in(
                        file.getParent(),
                        Stream.concat(Stream.of(Prerequisites.newPerf()), Stream.of(flags))
                                .toArray())
                .lines();
        List<String> ours = Pugmark.run(flags).lines();
        // Without its binaries a trace has only gaps, which each tool words in its own way.
        Predicate<String> isKept = line -> !name.startsWith("intel") || line.contains("PERF_RECORD_");
        assertThat(ours.stream().filter(isKept))
                .anyMatch(line -> line.contains("PERF_RECORD_" + type))
                .containsExactlyElementsOf(peer.stream().filter(isKept).toList());
    }
}
