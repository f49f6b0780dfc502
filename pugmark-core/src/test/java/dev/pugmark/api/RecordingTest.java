package dev.pugmark.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pugmark.PugmarkException;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RecordingTest {
    private static final Path EXAMPLES = Prerequisites.root().resolve("examples");
    private static final Path PRIMES = EXAMPLES.resolve("primes.data.zst");

    @Test
    void framesHaveFunctionsFilesAndLines() throws IOException {
        List<String> source = Files.readAllLines(EXAMPLES.resolve("primes.c"));
        try (Recording recording = Recording.open(PRIMES, EXAMPLES)) {
            assertThat(recording.events()).containsExactly("cpu-clock:u");
            Sample sample = recording
                    .samples()
                    .filter(each -> each.frames().getFirst().isInlined())
                    .findFirst()
                    .orElseThrow();
            assertThat(sample.comm()).isEqualTo("primes");
            assertThat(sample.whyIncomplete()).isEmpty();
            Frame host = sample.frames().get(1);
            assertThat(host.function()).hasValue("is_prime");
            assertThat(host.address()).isEqualTo(sample.ip());
            assertThat(host.file().orElseThrow()).endsWith("primes.c");
            assertThat(source.get(host.line().orElseThrow() - 1)).contains("if (divides(divisor, n))");
        }
    }

    @Test
    void samplesCanBeReadAgainAndAreInTimeOrder() {
        try (Recording recording = Recording.open(PRIMES, EXAMPLES)) {
            List<Long> times = recording.samples().map(Sample::time).toList();
            assertThat(times)
                    .hasSizeGreaterThan(100)
                    .isSorted()
                    .isEqualTo(recording.samples().map(Sample::time).toList());
            assertThat(recording.remarks()).isEmpty();
        }
    }

    @Test
    void aMissingBinaryIsExplained(@TempDir Path folder) {
        Path file = new Recordings()
                .mmap(Recordings.USER, 1, 0x1000, 0x1000, 0, "/gone", "12345678")
                .sample(Recordings.USER, 1, 0x1000)
                .writeTo(folder.resolve("perf.data"));
        try (Recording recording = Recording.open(file)) {
            assertThat(recording
                            .samples()
                            .toList()
                            .getFirst()
                            .frames()
                            .getFirst()
                            .function())
                    .isEmpty();
            assertThat(recording.remarks())
                    .singleElement()
                    .asString()
                    .startsWith("/gone: ")
                    .contains("was not found");
        }
    }

    @Test
    void badInputAndUseAfterCloseAreExceptions() {
        assertThatThrownBy(() -> Recording.open(EXAMPLES.resolve("primes.c")))
                .isInstanceOf(PugmarkException.class)
                .hasMessageContaining("not a perf.data file");
        Recording recording = Recording.open(PRIMES);
        Stream<Sample> samples = recording.samples();
        recording.close();
        assertThatThrownBy(samples::toList).isInstanceOf(IllegalStateException.class);
    }
}
