package dev.pugmark.e2e.flow.arm;

import static dev.pugmark.testkit.EtmRecordings.CONTEXT_ID;
import static dev.pugmark.testkit.EtmRecordings.RAW;
import static dev.pugmark.testkit.EtmRecordings.TIMESTAMPS;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Annotations, pages and archives of a trace. */
class ViewsTest extends WovenPrograms {
    private static final Pattern COUNTED = Pattern.compile("(?m)^ +[\\d.]+% +(\\d+) .* (\\p{XDigit}+):  ");

    @Test
    void anArchiveGivesTheCountsOfWhatRanAndAPage() throws IOException {
        List<Ran> ran = scheduler.run(List.of(process(100, 0, 3)), kernel, 1, false);
        Path file = recording(2, 1, CONTEXT_ID | TIMESTAMPS, 0, true, Map.of(100, 3))
                .trace(0, RAW, new TraceUnit(CONTEXT_ID | TIMESTAMPS, false, true, random).encode(ran, START))
                .records
                .writeTo(folder.resolve("views.data"));
        Path archive = folder.resolve("views.pug");
        Pugmark.run("archive", "-i", file, "--symfs", "/", "-k", kernel.file(), "-o", archive)
                .succeeded();

        Map<Long, Long> counts = new HashMap<>();
        COUNTED.matcher(Pugmark.run("annotate", "-i", archive, "--percent-limit", 0)
                        .succeeded()
                        .out())
                .results()
                .forEach(line -> counts.put(Long.parseUnsignedLong(line.group(2), 16), Long.parseLong(line.group(1))));
        assertThat(counts).isEqualTo(ran.stream().collect(groupingBy(Ran::address, counting())));

        Run page = Pugmark.run("view", "-i", archive, "-o", "-").succeeded();
        assertThat(page.out()).contains("No trace gaps", "Kernel code assumed unpatched", "collatz4");
        assertThat(page.err())
                .containsOnlyOnce("kernel code is read from")
                .contains("from [kernel.kallsyms], program4");
    }
}
