package dev.pugmark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MemoryReportTest {
    private static final String SOURCE = """
            #define _GNU_SOURCE
            #include <stdio.h>
            #include <sys/mman.h>
            #include <unistd.h>
            char zeroed[64 * 4096] __attribute__((aligned(4096)));
            __attribute__((noipa)) void fill(volatile char *at, int pages) { while (pages--) at[pages * 4096] = 1; }
            int main(void) {
                int file = memfd_create("twice", 0);
                if (ftruncate(file, 4096)) return 1;
                char *one = mmap(0, 4096, PROT_WRITE, MAP_SHARED, file, 0), *two = mmap(0, 4096, PROT_WRITE, MAP_SHARED, file, 0);
                fill(zeroed, 64), fill(one, 1), fill(two, 1);
                printf("%p\\n%p\\n", one, two);
            }
            """;

    @TempDir
    Path folder;

    @Test
    void joinsCodeDataAndPagesOnTheRealKernel() throws IOException {
        List<String> aliases = record("minor-faults");
        List<String> report = Pugmark.run("mem", "report", "-n", "-i", folder.resolve("perf.data"))
                .lines();
        assertThat(report).anyMatch(line -> line.matches(" +[\\d.]+% +64 +\\[\\.] fill +touch +zeroed +touch"));
        assertThat(report)
                .anyMatch(line -> line.matches("  0x\\w{16} .*")
                        && line.contains("@" + aliases.getFirst())
                        && line.contains("@" + aliases.getLast()));

        String byVariable = "select count(distinct data_symbol_offset), max(data_symbol_offset) from samples"
                + " where symbol = 'fill' and data_symbol = 'zeroed'";
        assertThat(Pugmark.run("sql", "-i", folder.resolve("perf.data"), "--format", "csv", byVariable)
                        .lines())
                .endsWith("64," + 63 * 4096);

        List<String> pages = Pugmark.run(
                        "report",
                        "-q",
                        "-i",
                        folder.resolve("perf.data"),
                        "-S",
                        "fill",
                        "-s",
                        "symbol_daddr,page,phys_page,data_page_size,dcacheline")
                .lines();
        assertThat(pages.stream().filter(line -> line.contains("zeroed")))
                .hasSize(64)
                .allMatch(line -> line.matches(".* 0x\\w+000 +0x\\w+000 +4K +0x\\w+000"));
    }

    @Test
    void aPhysicalAddressOfZeroIsAbsentWithItsReason() throws IOException {
        record("page-faults");
        Run report = Pugmark.run("report", "-q", "-i", folder.resolve("perf.data"), "-S", "fill", "-s", "phys_page");
        assertThat(report.lines().getFirst()).endsWith("(absent)");
        assertThat(report.err()).contains("absent (0) in 66 samples", "Record minor-faults");
    }

    @Test
    void nodesComeFromTheHeader() {
        ByteBuffer topology = ByteBuffer.allocate(88).order(ByteOrder.LITTLE_ENDIAN);
        LongStream.of(1, 0x1000, 2, 0, 2, 2, 0b10, 5, 4, 4, 0b1100).forEach(topology::putLong);
        Recordings recording = new Recordings().withFields(1 << 19, 0, 0).record(80, 0, 22L, topology.array());
        LongStream.of(0x1008, 0x2000, 0x3fff, 0x9000)
                .forEach(address -> recording.sample(Recordings.USER, 1, 1, 1, new long[0], address));
        assertThat(Pugmark.withInput(
                                new ByteArrayInputStream(recording.toPipe()),
                                "report",
                                "-i",
                                "-",
                                "-q",
                                "--no-children",
                                "-g",
                                "none",
                                "-s",
                                "node")
                        .lines())
                .startsWith("    50.00%  5", "    25.00%  (not recorded)", "    25.00%  0");
    }

    @ParameterizedTest
    @ValueSource(strings = {"mem", "snoop", "tlb", "locked", "local_weight"})
    void weightsAndSourcesArePerfs(String key) {
        Path file = Prerequisites.corpus("perf-data/pebs-load-latency-4.4.data");
        assertThat(rows(Pugmark.run("mem", "report", "-i", file, "-s", key)))
                .isNotEmpty()
                .containsExactlyInAnyOrderElementsOf(rows(Run.in(
                        folder, Prerequisites.newPerf(), "report", "--stdio", "--mem-mode", "-i", file, "-s", key)));
    }

    @Test
    void everyDataSourceIsWordedAsByPerf() {
        Random random = new Random(1);
        Recordings recording = new Recordings().withFields(1 << 15, 0, 0);
        for (int i = 0; i < 500; i++) {
            long level = random.nextBoolean()
                    ? (long) List.of(1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 12, 13, 14).get(random.nextInt(13)) << 33
                            | (long) random.nextInt(2) << 37
                            | (long) random.nextInt(5) << 43
                    : 8L << random.nextInt(11) << 5;
            long source = 1L << random.nextInt(5)
                    | 2L << random.nextInt(2) << 5
                    | level
                    | 1L << random.nextInt(5) << 19
                    | 1L << random.nextInt(2) << 24
                    | 1L << random.nextInt(7) << 26
                    | (long) random.nextInt(3) << 38
                    | 1L << random.nextInt(3) << 40;
            recording.sample(Recordings.USER, 1, 1, 1, new long[0], source);
        }
        Path file = recording.writeTo(folder.resolve("perf.data"));
        // perf cuts the longest texts short.
        assertThat(rows(Pugmark.run("script", "-i", file, "-F", "data_src")))
                .hasSize(500)
                .zipSatisfy(
                        rows(Run.in(folder, Prerequisites.newPerf(), "script", "-i", file, "-F", "data_src")),
                        (ours, perfs) -> assertThat(ours).startsWith(perfs));
    }

    @Test
    void aRecordingWithoutDataAddressesIsRefused() {
        Run run = Pugmark.run("mem", "report", "-i", Prerequisites.corpus("perf-data/group-4.14.data"));
        assertThat(run.status()).isEqualTo(1);
        assertThat(run.err()).contains("has no data addresses");
    }

    private List<String> record(String event) throws IOException {
        Files.writeString(folder.resolve("touch.c"), SOURCE);
        Run.in(folder, Prerequisites.tool("gcc"), "-O1", "touch.c", "-o", "touch")
                .succeeded();
        Run run = Run.in(
                folder,
                Pugmark.command(
                                "record",
                                "-N",
                                "-e",
                                event,
                                "-c",
                                "1",
                                "-d",
                                "--phys-data",
                                "--data-page-size",
                                "./touch")
                        .toArray());
        Prerequisites.require(run.status() == 0, "physical addresses cannot be recorded here: " + run.err());
        return run.lines();
    }

    private static List<String> rows(Run run) {
        return run.lines().stream()
                .filter(line -> !line.isBlank() && !line.startsWith("#"))
                .map(line -> line.strip().replaceAll(" +", " "))
                .toList();
    }
}
