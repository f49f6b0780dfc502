package dev.pugmark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.analysis.branches.BranchSum;
import dev.pugmark.analysis.branches.CountedCode;
import dev.pugmark.cli.Pugmark;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SpeTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "excerpt-context",
                "excerpt-fvp-branches",
                "excerpt-fvp-load-store",
                "excerpt-fvp-pa",
                "excerpt-kvm-guest"
            })
    void packetsAndSamplesEqualTheAnswers(String name) throws IOException {
        Path example = Prerequisites.corpus("arm-spe/" + name);
        // The perf that wrote the answers leaves out event bits that it has no name for.
        assertThat(Pugmark.run("report", "-D", "-i", example.resolve("perf.data")).lines().stream()
                        .filter(line -> line.startsWith(". SPE ") && !line.endsWith("CUT"))
                        .map(line -> line.substring(6).replaceAll(" BIT-\\d+", "")))
                .isEqualTo(Files.readAllLines(example.resolve("expected/packets.txt")));
        Path samples = example.resolve("expected/samples.txt");
        assertThat(squeezed(
                        Pugmark.run("script", "-i", example.resolve("perf.data"), "-F", "ip,addr,phys_addr,weight")))
                .isEqualTo(Files.exists(samples) ? Files.readAllLines(samples) : List.of());
    }

    @Test
    void aRecordThatIsCutOffIsCounted() {
        assertThat(Pugmark.run("script", "-i", Prerequisites.corpus("arm-spe/excerpt-kvm-guest/perf.data"))
                        .err())
                .contains("skipped 1 piece of the SPE data");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void randomRecordsDecodeAsInPerf(int seed) {
        Path file = recording(new Random(seed), true);
        String fields = "tid,cpu,time,addr,weight,ip,sym,phys_addr";
        // The newest perf gives these samples no data address; Debian 12's does, after an empty sample.
        List<String> expected = squeezed(
                Run.in(folder, Prerequisites.tool("perf"), "script", "--itrace=i1i", "--ns", "-i", file, "-F", fields));
        assertThat(squeezed(Pugmark.run("script", "--ns", "-i", file, "-F", fields)))
                .hasSize(400)
                .isEqualTo(expected.stream()
                        .filter(line -> !line.endsWith(" 0 0 0 [unknown] 0"))
                        .toList());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void samplesGetTheThreadAndMappingsOfTheirMoment(boolean hasContexts) {
        List<String> places =
                squeezed(Pugmark.run("script", "-i", recording(new Random(1), hasContexts), "-F", "comm,cpu,ip,dso"))
                        .stream()
                        .map(line -> line.replaceAll(" \\w+ \\(", " ("))
                        .toList();
        assertThat(places.subList(0, 200)).containsOnly("ten [000] (/early)", "eleven [001] (/other)");
        assertThat(places.subList(200, 400)).containsOnly("ten [001] (/late)", "eleven [000] (/other)");
    }

    @Test
    void memReportHasOnlyTheAccessesWithTheirLevels() {
        Path file = recording(new Random(4), true);
        long accesses = Pugmark.run("script", "-i", file, "-F", "addr").lines().stream()
                .filter(line -> !line.strip().equals("0"))
                .count();
        Run report = Pugmark.run("mem", "report", "-i", file, "-s", "mem").succeeded();
        assertThat(report.err()).contains("left out " + (400 - accesses) + " samples without a data address");
        assertThat(report.out()).contains("# Samples: " + accesses + " ", "L1 hit", "L1 miss", "L3 miss");
    }

    /** The first CPU is of Arm's design, so the second's list must come from its own MIDR. */
    @ParameterizedTest
    @ValueSource(longs = {0x410fd4f0, 0x4e0f0100, 0xc00fac40L, 0x480fd060, 0x481fd010})
    void dataSourcesAreThoseOfTheNewestPerf(long midr) {
        Recordings made = machine().record(70, 0, 4, 0, 2L, 4L, 8L, 2L, cpu(0, 0x410fd0c0), cpu(1, midr));
        ByteBuffer stream = ByteBuffer.allocate(40 * 600).order(ByteOrder.LITTLE_ENDIAN);
        Random random = new Random(midr);
        for (int i = 0; i < 600; i++) {
            stream.put((byte) 0xb0).putLong(1L << 63 | 0x10000).put((byte) 0x65).putInt(10);
            boolean isStore = random.nextInt(4) == 0;
            stream.put((byte) 0x49)
                    .put((byte) (isStore ? 1 : 0))
                    .put((byte) 0x43)
                    .put((byte) (isStore ? 0 : random.nextInt(20)));
            stream.put((byte) 0x62).putInt(random.nextInt() & 0xf8073c & ~random.nextInt());
            stream.put((byte) 0x71).putLong(60_000 + i);
        }
        made.comm(10, 10, "ten")
                .record(71, 0, (long) stream.capacity(), 0L, 0L, 1, -1, 1, 0)
                .payload(stream.array());
        Path file = made.at(2_000_000_000).exit(10).writeTo(folder.resolve("perf.data"));
        assertThat(meanings(Pugmark.run("script", "-i", file, "-F", "data_src")))
                .hasSize(600)
                .containsExactlyElementsOf(meanings(
                        Run.in(folder, Prerequisites.newPerf(), "script", "--itrace=M", "-i", file, "-F", "data_src")));
    }

    @Test
    void fullBuffersAndCollisionsAreCounted() {
        Recordings made = machine().record(70, 0, 4, 0, 8L, 1L);
        made.sideBand(11, 0, 10, 10, 0L, 64L, 1L).sideBand(11, 0, 10, 10, 64L, 64L, 9L);
        assertThat(Pugmark.run("script", "-i", made.writeTo(folder.resolve("perf.data")))
                        .err())
                .contains("the SPE buffer was full 2 times", "in 1 part of the SPE data, samples were dropped");
    }

    /** Each record is a conditional branch at the same place, of which a third is not taken. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void branchRecordsAreCountedTakenOrNot(boolean hasPreviousTargets) throws IOException {
        Files.writeString(folder.resolve("loop.s"), """
                .globl _start; .type _start, %function
                _start: .rept 4; nop; .endr
                1: .rept 12; nop; .endr
                b.ne 1b; ret; .size _start, . - _start
                """);
        Run.in(
                        folder,
                        "aarch64-linux-gnu-gcc",
                        "-nostdlib",
                        "-static",
                        "-Wl,-z,separate-code,--build-id=none",
                        "loop.s",
                        "-o",
                        "early")
                .succeeded();
        ByteBuffer stream = ByteBuffer.allocate(1 << 12).order(ByteOrder.LITTLE_ENDIAN);
        for (int i = 0; i < 30; i++) {
            stream.put((byte) 0xb0)
                    .putLong(1L << 63 | 0x410040)
                    .put((byte) 0x65)
                    .putInt(10);
            stream.put((byte) 0x4a).put((byte) 1).put((byte) 0x42).put((byte)
                    (2 | (i % 3 == 0 ? 0x40 : 0) | (i < 6 ? 0x80 : 0)));
            stream.put((byte) 0xb1).putLong(1L << 63 | 0x410010);
            if (hasPreviousTargets) {
                stream.put((byte) 0xb4).putLong(1L << 63 | 0x410020);
            }
            stream.put((byte) 0x71).putLong(60_000 + i);
        }
        byte[] bytes = Arrays.copyOf(stream.array(), (stream.position() + 7) & -8);
        Path file = machine()
                .record(70, 0, 4, 0, 8L, 1L)
                .mmap(Recordings.USER, 10, 0x410000, 0x1000, 0x10000, "/early")
                .record(71, 0, (long) bytes.length, 0L, 0L, 0, -1, 0, 0)
                .payload(bytes)
                .writeTo(folder.resolve("perf.data"));
        try (OpenRecording recording = new OpenRecording(Input.of(file), AnalysisOptions.defaults())) {
            BranchSum sum = new BranchSum(null);
            sum.add(recording);
            CountedCode code = sum.total().binaries().getFirst();
            assertThat(code.outcomes(0x10040)).isEqualTo(new CountedCode.Outcomes(30, 20, 30, 6, 0, 0));
            assertThat(code.branches()).containsExactly(new CountedCode.Branch(0x10040, 0x10010, 20, 20, 4, 0, 0));
            assertThat(code.passed()).containsExactly(new CountedCode.Passed(0x10040, 0x10044, 10));
            assertThat(code.executions(0x10030)).isEqualTo(hasPreviousTargets ? 20 : 0);
        }
        assertThat(Pugmark.run("report", "-b", "-q", "-n", "-t", ",", "-i", file, "-s", "addr_to")
                        .succeeded()
                        .out()
                        .strip())
                .isEqualTo("100.00%,20,[.] early[10010]");
        assertThat(Pugmark.run("export", "--format", "bolt", "-i", file, "--symfs", folder)
                        .lines())
                .containsExactly(
                        "B 410040 410010 20 4", hasPreviousTargets ? "F 410020 410040 20" : "F 410040 410044 10");
        assertThat(Pugmark.run("annotate", "-i", file, "--symfs", folder)
                        .succeeded()
                        .out())
                .containsPattern(" 66.67% +20.00% .* 410040:");
    }

    private static long[] cpu(long number, long midr) {
        return new long[] {0x1010101010101010L, number, 4, midr, 8, 256, 0};
    }

    /** Without the raw word, in which perf also sets the bits that older kernels have for a level. */
    private static List<String> meanings(Run run) {
        return squeezed(run).stream()
                .map(line -> line.replaceAll("^\\w+ | 10000 .*", ""))
                .toList();
    }

    private static Recordings machine() {
        return new Recordings()
                .withType(8)
                .withFields(1 << 3 | 1 << 14 | 1 << 15 | 1 << 16 | 1 << 19, 0, 0)
                .withFlag(26)
                .withFeature(6, 8, "aarch64")
                .withFeature(7, 2, 2)
                .withFeature(9, 24, "0x00000000410fd0c0")
                .record(79, 0, 1L, 20L, 1_000_000_000L);
    }

    /** Two CPUs, whose threads change places half way, when a new file is mapped too. The trace is written last. */
    private Path recording(Random random, boolean hasContexts) {
        Recordings made = machine().record(70, 0, 4, 0, 8L, 1L);
        made.comm(10, 10, "ten")
                .comm(11, 11, "eleven")
                .mmap(Recordings.USER, 10, 0x10000, 0x1000, 0, "/early")
                .mmap(Recordings.USER, 11, 0x10000, 0x1000, 0, "/other");
        for (int half = 0; half < 2; half++) {
            for (int cpu = 0; cpu < 2; cpu++) {
                made.at(1_000_500_000 + half * 1_000_000L + cpu)
                        .onCpu(cpu)
                        .sideBand(15, 1 << 13, 0, 0, 10 + (cpu ^ half), 10 + (cpu ^ half));
            }
        }
        made.mmap(Recordings.USER, 10, 0x10000, 0x1000, 0, "/late").round().round();
        for (int cpu = 0; cpu < 2; cpu++) {
            ByteBuffer stream = ByteBuffer.allocate(1 << 15).order(ByteOrder.LITTLE_ENDIAN);
            for (int i = 0; i < 200; i++) {
                encode(
                        stream,
                        random,
                        hasContexts ? 10 + (cpu ^ i / 100) : -1,
                        60_000 + i / 100 * 100_000 + i * 10 + cpu);
            }
            byte[] bytes = Arrays.copyOf(stream.array(), (stream.position() + 7) & -8);
            made.record(71, 0, (long) bytes.length, 0L, 0L, cpu, -1, cpu, 0).payload(bytes);
        }
        return made.at(2_000_000_000).exit(10).writeTo(folder.resolve("perf.data"));
    }

    private static void encode(ByteBuffer out, Random random, int context, long ticks) {
        out.put((byte) 0xb0).putLong(1L << 63 | 0x10000 + 4 * random.nextInt(1024));
        if (context >= 0) {
            out.put((byte) 0x65).putInt(context);
        }
        if (random.nextBoolean()) {
            out.put((byte) 0x20); // The extended form of the same header.
        }
        out.put((byte) 0x98)
                .putShort((short) random.nextInt(4096))
                .put((byte) 0x99)
                .putShort((short) 3)
                .put(new byte[random.nextInt(4)]);
        if (random.nextInt(4) == 0) {
            out.put((byte) 0x48).put((byte) 0).put((byte) 0x42).put((byte) 2);
        } else {
            out.put((byte) 0x49).put((byte) random.nextInt(2)).put((byte) 0x52).putShort((short)
                    List.of(0x16, 0x1e, 0x31e).get(random.nextInt(3)).intValue());
            out.put((byte) 0xb2)
                    .putLong(0x2aL << 56 | 1 + random.nextInt(1 << 30))
                    .put((byte) 0xb3)
                    .putLong(1L << 63 | 1 + random.nextInt(1 << 30));
        }
        out.put((byte) 0x71).putLong(ticks);
    }

    private static List<String> squeezed(Run run) {
        return run.lines().stream()
                .map(line -> line.strip().replaceAll(" +", " "))
                .toList();
    }
}
