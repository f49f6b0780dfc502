package dev.pugmark.e2e;

import static dev.pugmark.testkit.Recordings.USER;
import static dev.pugmark.testkit.Recordings.USER_MARKER;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Programs;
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
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InputFormsTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"zstd", "gzip", "xz"})
    void filesAndPipesMayBeCompressedWhole(String tool) throws IOException {
        Recordings recording = samples(50);
        for (byte[] form : List.of(recording.toFile(), recording.toPipe())) {
            Path plain = Files.write(folder.resolve("plain"), form);
            Run.in(folder, "sh", "-c", Prerequisites.tool(tool) + " < plain > packed")
                    .succeeded();
            List<String> expected = Pugmark.run("script", "-i", plain).lines();
            assertThat(expected).hasSize(150);
            assertThat(Pugmark.run("script", "-i", folder.resolve("packed")).lines())
                    .isEqualTo(expected);
            for (byte[] piped : List.of(form, Files.readAllBytes(folder.resolve("packed")))) {
                assertThat(Pugmark.withInput(new ByteArrayInputStream(piped), "script", "-i", "-")
                                .lines())
                        .isEqualTo(expected);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"--threads", "--threads -z", "-z", "--buildid-mmap"})
    void perfsOtherFormsReadAsInPerf(String flags) throws IOException {
        Programs.build(folder, "work");
        Path recording = Programs.recordWithPerf(
                folder,
                "made",
                Stream.concat(Stream.of(flags.split(" ")), Stream.of("sh", "-c", "./work & ./work; wait"))
                        .toArray());
        String fields = "comm,tid,time,ip,dso";
        assertThat(Pugmark.run("script", "-i", recording, "--ns", "-F", fields).lines())
                .hasSizeGreaterThan(50)
                .containsExactlyInAnyOrderElementsOf(
                        Run.in(folder, Prerequisites.newPerf(), "script", "-i", recording, "--ns", "-F", fields)
                                .lines());
    }

    @Test
    void everySampleFieldIsFoundInBothByteOrders() {
        String fields = "comm,pid,tid,cpu,time,period,weight,brstack,phys_addr,data_page_size,code_page_size";
        List<String> expected = Run.in(
                        folder, Prerequisites.newPerf(), "script", "-i", withEveryField(false), "-F", fields)
                .lines();
        assertThat(expected)
                .singleElement()
                .asString()
                .contains("0x10/0x20/M/-/-/7/")
                .endsWith("5000 4K 2M");
        assertThat(Pugmark.run("script", "-i", withEveryField(false), "-F", fields)
                        .lines())
                .isEqualTo(expected);
        assertThat(Pugmark.run("script", "-i", withEveryField(true), "-F", fields)
                        .lines())
                .isEqualTo(expected);
    }

    @Test
    void simpleperfsFirstMappingsComeFromTheHeader() {
        Recordings earlier = new Recordings();
        int start = (int) earlier.position();
        byte[] file = earlier.comm(7, 7, "early")
                .mmap(USER, 7, 0x1000, 0x1000, 0, "/lib")
                .toFile();
        Path recording = new Recordings()
                .withFeature(134, (Object) Arrays.copyOfRange(file, start, file.length))
                .at(2_000_000_000)
                .sample(USER, 7, 0x1234)
                .writeTo(folder.resolve("perf.data"));
        assertThat(Pugmark.run("script", "-G", "-F", "comm,ip,dso", "-i", recording)
                        .out())
                .contains("early", "(/lib)");
    }

    /** The leader samples branches, and only the other event asks for counters. The weight follows them. */
    @Test
    void branchCountersOfAnotherEventOfTheGroupAreSteppedOver() throws IOException {
        Recordings made = new Recordings().withFields(1 << 11 | 1 << 14 | 1 << 16, 8, 0);
        byte[] member = ByteBuffer.wrap(Arrays.copyOfRange(made.toPipe(), 24, 24 + 128))
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(72, 1 << 19)
                .array();
        made.record(64, 0, member, 2L)
                .record(80, 0, 17L, 1, 8, "group", 0, 2)
                .record(9, USER, 0L, 0x1234L, 7, 7, 5L, 0L, 1000L, 0L, 1L, 0x10L, 0x20L, 0L, 3L, 99L);
        Path file = Files.write(folder.resolve("perf.data"), made.toPipe());
        assertThat(Pugmark.run("script", "-F", "weight", "-i", file).out().strip())
                .isEqualTo("99")
                .isEqualTo(Run.in(folder, Prerequisites.newPerf(), "script", "-F", "weight", "-i", file)
                        .out()
                        .strip());
    }

    @Test
    void branchTypesAreNamedAsByTheNewestPerf() {
        Recordings made = new Recordings().withFields(1 << 11, 8 | 1 << 16, 0);
        for (long type = 0; type < 23; type++) {
            made.sample(
                    USER,
                    7,
                    7,
                    0x1234,
                    new long[0],
                    1L,
                    0x10L,
                    0x20L,
                    Math.min(type, 15) << 20 | Math.max(0, type - 15) << 26);
        }
        Path file = made.writeTo(folder.resolve("perf.data"));
        assertThat(Pugmark.run("script", "-F", "brstack", "-i", file).out())
                .contains("FAULT_DATA")
                .isEqualToIgnoringWhitespace(
                        Run.in(folder, Prerequisites.newPerf(), "script", "-F", "brstack", "-i", file)
                                .out());
    }

    private Path withEveryField(boolean bigEndian) {
        ByteOrder order = bigEndian ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
        long allAfterChain = 0x1fffc00L & ~(1 << 16) & ~(1 << 24) & ~(1 << 20);
        long mispredicted = bigEndian ? 1L << 63 | 7L << 44 : 1 | 7 << 4;
        return new Recordings(order)
                .withFields(allAfterChain, 1 << 3 | 1 << 17 | 1 << 19, 0b11)
                .comm(7, 7, "fields")
                .sample(
                        USER,
                        7,
                        7,
                        0x1234,
                        new long[] {USER_MARKER, 0x1234},
                        4,
                        0, // raw
                        1L,
                        0L,
                        0x10L,
                        0x20L,
                        mispredicted,
                        3L, // one branch, with an index and counters
                        2L,
                        0xaL,
                        0xbL,
                        8L,
                        0L,
                        8L, // user registers and stack
                        99L,
                        0x142L,
                        0L, // weight, source, transaction
                        2L,
                        0xcL,
                        0xdL,
                        0x5000L,
                        1L,
                        4096L,
                        2L << 20)
                .writeTo(folder.resolve("fields.data"));
    }

    @Test
    void everyWholeRecordOfACutFileIsUsed() throws IOException {
        byte[] whole = samples(40).toFile();
        int sampleSize = (whole.length - samples(0).toFile().length) / 40;
        for (int length = samples(0).toFile().length; length < whole.length; length += 13) {
            Run run = Pugmark.run(
                    "script", "-F", "tid", "-i", Files.write(folder.resolve("cut"), Arrays.copyOf(whole, length)));
            assertThat(run.lines()).hasSize((length - samples(0).toFile().length) / sampleSize);
            assertThat(run.err()).contains("is truncated");
        }
    }

    @Test
    void aFileWhoseSizeWasNeverWrittenIsReadToItsEnd() throws IOException {
        byte[] file = samples(40).toFile();
        Arrays.fill(file, 48, 56, (byte) 0);
        Run run = Pugmark.run(
                "script",
                "-F",
                "tid",
                "-i",
                Files.write(folder.resolve("killed"), Arrays.copyOf(file, file.length + 100)));
        assertThat(run.lines()).hasSize(40);
        assertThat(run.err()).contains("is unfinished");
    }

    @Test
    void unknownRecordsAreSkippedAndCounted() {
        Run run = Pugmark.run(
                "script",
                "-F",
                "tid",
                "-i",
                samples(1)
                        .record(47, 0, 1L)
                        .record(47, 0)
                        .record(999, 0, 1L)
                        .sample(USER, 7, 1)
                        .writeTo(folder.resolve("new")));
        assertThat(run.lines()).hasSize(2);
        assertThat(run.err()).contains("2 of type 47, 1 of type 999");
    }

    @Test
    void badFilesGetOneMessageWithTheOffset() throws IOException {
        byte[] badRecord = samples(3).toFile();
        badRecord[256 + 6] = 3;
        byte[] badTable = samples(3).toFile();
        badTable[39] = 0x7f;
        Map<String, byte[]> files = Map.of(
                "offset 0x0: it is empty",
                new byte[0],
                "offset 0x0: this is not a perf.data file",
                "some other text, long enough".getBytes(UTF_8),
                "offset 0x9: it ends inside its header",
                Arrays.copyOf(badRecord, 9),
                "offset 0x100: a record claims a size of 3",
                badRecord,
                "offset 0x68: the event table needs",
                badTable);
        for (Map.Entry<String, byte[]> file : files.entrySet()) {
            Run run = Pugmark.run("report", "-i", Files.write(folder.resolve("bad"), file.getValue()));
            assertThat(run.status()).isEqualTo(1);
            assertThat(run.out()).isEmpty();
            assertThat(run.err()).hasLineCount(1).contains(file.getKey());
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "group-4.14.data",
                "pipe-uprobe.data",
                "zstd2-6.16.data",
                "simpleperf-group-read.data",
                "simpleperf-kprobe.data",
                "hiperf-armv7.data",
                "deferred-callchain-7.3.data",
                "pipe-user-stack.data",
                "lbr-callstack.data"
            })
    void damageNeverCausesAnInternalError(String name) throws IOException {
        byte[] original = Files.readAllBytes(Prerequisites.corpus("perf-data/" + name));
        Random random = new Random(name.hashCode());
        List<String> commands = List.of("report", "script", "info", "report --header -D");
        for (int round = 0; round < 80; round++) {
            byte[] damaged = original.clone();
            for (int i = 0; i < 6; i++) {
                damaged[random.nextInt(i == 0 ? 400 : damaged.length)] =
                        (byte) (random.nextBoolean() ? 0xff : random.nextInt());
            }
            Path file = Files.write(folder.resolve("damaged" + round), damaged);
            Run run =
                    Pugmark.run(Stream.concat(Stream.of(commands.get(round % 4).split(" ")), Stream.of("-i", file))
                            .toArray());
            assertThat(run.err()).as("round %d", round).doesNotContain("internal error", "out of memory");
        }
    }

    @Test
    void recordsComeOutInTimeOrderWithOrWithoutRounds() {
        for (int seed = 0; seed < 20; seed++) {
            Random random = new Random(seed);
            Recordings recording = new Recordings();
            List<String> expected = new ArrayList<>();
            long[] clocks = new long[3];
            for (int round = 1; round <= 30; round++) {
                for (int cpu = 0; cpu < clocks.length; cpu++) {
                    // A ring is emptied a little later than the one before it.
                    for (; clocks[cpu] < round * 1000L + cpu * 200L; clocks[cpu] += random.nextInt(150)) {
                        recording.at(5_000_000_000L + clocks[cpu]).sample(USER, 1, expected.size() + 1L);
                        expected.add("    5.%09d:  %16x".formatted(clocks[cpu], expected.size() + 1));
                    }
                }
                if (seed % 2 == 0) {
                    recording.round();
                }
            }
            Collections.sort(expected);
            assertThat(Pugmark.withInput(
                                    new ByteArrayInputStream(recording.toPipe()),
                                    "script",
                                    "-i",
                                    "-",
                                    "--ns",
                                    "-G",
                                    "-F",
                                    "time,ip")
                            .lines())
                    .isEqualTo(expected);
        }
    }

    @Test
    void aPipeWithoutRoundsMayBeLargerThanMemory() throws IOException {
        Recordings recording = new Recordings();
        long[] chain = LongStream.range(1, 4000).toArray();
        for (int i = 0; i < 2500; i++) {
            recording.sample(USER, 1, 1, 1, chain);
        }
        List<String> command = Pugmark.command("info", "--json", "-i", "-");
        command.add(1, "-XX:MaxDirectMemorySize=40m");
        Run run = Run.of(new ProcessBuilder(command)
                .redirectInput(
                        Files.write(folder.resolve("large"), recording.toPipe()).toFile()));
        assertThat(run.succeeded().out()).contains("\"samples\":2500,");
    }

    private static Recordings samples(int count) {
        Recordings recording = new Recordings().comm(7, 7, "work");
        for (int i = 0; i < count; i++) {
            recording.sample(USER, 7, 0x1000 + i);
        }
        return recording;
    }
}
