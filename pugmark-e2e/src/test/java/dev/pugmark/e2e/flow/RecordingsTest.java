package dev.pugmark.e2e.flow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.PtPackets;
import dev.pugmark.testkit.PtRecordings;
import dev.pugmark.testkit.Run;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Threads, CPUs, snapshots and lost data, in recordings that are made here. */
class RecordingsTest {
    private static final long BASE = 0x400000;
    private static final long ENTRY = BASE + 0x1000;

    @TempDir
    Path folder;

    private Path ones;
    private Path twos;

    /** Two programs at one address: instructions of one byte, and of two, each before a system call. */
    @BeforeEach
    void assemble() throws IOException {
        Prerequisites.require(System.getProperty("os.arch").equals("amd64"), "the assembler must be for x86-64");
        ones = program("ones", "nop; nop; syscall; jz _start; syscall");
        twos = program("twos", "xor %eax, %eax; syscall");
    }

    @Test
    void eachInstructionHasTheThreadAndTheCodeOfItsMoment() throws IOException {
        PtRecordings recording = new PtRecordings(true, false)
                .at(10, 0)
                .exec(7, ones, BASE)
                .at(20, 1)
                .exec(8, twos, BASE)
                .at(90, 0)
                .switchTo(7)
                .at(150, 0)
                .switchFrom(7)
                .at(190, 1)
                .switchTo(8)
                .at(250, 1)
                .switchFrom(8)
                .at(290, 0)
                .switchTo(8)
                .at(390, 1)
                .switchTo(7)
                .at(450, 1)
                .exec(7, twos, BASE)
                .at(600, 0)
                .buffer(-1, 0, visits(100, 300))
                .at(600, 1)
                .buffer(-1, 0, visits(200, 400, 500));
        Path file = Files.write(folder.resolve("perf.data"), recording.toBytes());
        Object[] script = {"script", "--itrace=i1ie", "--ns", "-F", "comm,tid,cpu,time,ip"};
        List<String> ours = read(recording, script).lines();
        assertThat(ours.stream().map(line -> line.strip().replaceAll(" +", " ")))
                .containsExactly(
                        "ones 7 [000] 0.000000100: 401000",
                        "ones 7 [000] 0.000000100: 401001",
                        "ones 7 [000] 0.000000100: 401002",
                        "twos 8 [001] 0.000000200: 401000",
                        "twos 8 [001] 0.000000200: 401002",
                        "twos 8 [000] 0.000000300: 401000",
                        "twos 8 [000] 0.000000300: 401002",
                        "ones 7 [001] 0.000000400: 401000",
                        "ones 7 [001] 0.000000400: 401001",
                        "ones 7 [001] 0.000000400: 401002",
                        "twos 7 [001] 0.000000500: 401000",
                        "twos 7 [001] 0.000000500: 401002");
        Function<List<String>, String> count = flags -> Pugmark.run(Stream.concat(
                                Stream.of("flow", "-i", file, "--symfs", folder, "--format", "count"), flags.stream())
                        .toArray())
                .succeeded()
                .out();
        assertThat(count.apply(List.of("--tid", "8"))).isEqualTo("4\n");
        assertThat(count.apply(List.of("--cpu", "0"))).isEqualTo("5\n");
        assertThat(count.apply(List.of("--time", "0.00000025,0.00000045"))).isEqualTo("5\n");
    }

    @Test
    void manyChunksOfSeveralCpusMergeInTimeOrderOnAnyNumberOfThreads() {
        PtRecordings recording = new PtRecordings(true, false).at(1, 0).exec(7, twos, BASE);
        for (int cpu = 0; cpu < 3; cpu++) {
            int number = cpu;
            recording
                    .at(2, cpu)
                    .switchTo(7)
                    .buffer(
                            -1,
                            0,
                            visits(LongStream.range(0, 4000)
                                    .map(i -> 10 + 9000L * number + i * (7 - 2L * number))
                                    .toArray()));
        }
        List<String> alone = read(recording, "script", "--itrace=i2i", "--ns", "-F", "cpu,time", "--jobs", 1)
                .lines();
        assertThat(alone).hasSize(12_000).extracting(line -> line.substring(6)).isSorted();
        assertThat(read(recording, "script", "--itrace=i2i", "--ns", "-F", "cpu,time", "--jobs", 7)
                        .lines())
                .isEqualTo(alone);
    }

    @Test
    void aPacketCanStraddleTwoBuffers() {
        byte[] packets = visits(100, 200);
        for (int cut = 1; cut < packets.length; cut++) {
            PtRecordings recording = perThread(false)
                    .buffer(7, 0, Arrays.copyOf(packets, cut))
                    .buffer(7, cut, Arrays.copyOfRange(packets, cut, packets.length));
            assertThat(read(recording, "flow", "--format", "count", "--strict").out())
                    .isEqualTo("6\n");
        }
    }

    @Test
    void lostDataIsAGapAndNeverDecodedAcross() {
        byte[] before = new PtPackets()
                .psb()
                .tsc(100)
                .psbEnd()
                .mode(64)
                .enable(ENTRY + 4)
                .tnt("N")
                .toBytes();
        PtPackets after = new PtPackets().tnt("T").disable(0).raw(HexFormat.of().formatHex(visits(200)));
        Run truncated = read(
                perThread(false)
                        .truncated(7, before.length)
                        .buffer(7, 0, before)
                        .buffer(7, before.length, after.toBytes()),
                "flow",
                "--format",
                "ip");
        Run skipped =
                read(perThread(false).buffer(7, 0, before).buffer(7, 1040, after.toBytes()), "flow", "--format", "ip");
        assertThat(truncated.lines())
                .containsExactly("401004", "401000", "401001", "401002")
                .isEqualTo(skipped.lines());
        assertThat(truncated.err())
                .contains("lost data: the trace buffer was full", "100 ns later", "1 gap (lost data)");
        assertThat(skipped.err()).contains("1000 bytes of trace did not reach the file");
    }

    @Test
    void snapshotsThatOverlapAreDecodedOnce() {
        byte[] wrapped = visits(100, 200, 300, 400);
        PtRecordings recording = perThread(true)
                .buffer(7, 0, visits(100, 200))
                .buffer(7, 0, Arrays.copyOfRange(wrapped, 21, wrapped.length))
                .buffer(7, 0, visits(900));
        Run run = read(recording, "flow", "--format", "count");
        assertThat(run.out()).isEqualTo("15\n");
        assertThat(run.err()).contains("between two snapshots was overwritten", "1 gap (lost data)");
    }

    @Test
    void scriptShowsTransactionsWritesAndErrors() {
        PtPackets packets = new PtPackets()
                .psb()
                .tsc(100)
                .psbEnd()
                .mode(64)
                .enable(ENTRY)
                .raw("9921")
                .fup(ENTRY)
                .raw("0292 2a000000")
                .fup(ENTRY + 1)
                .raw("9922")
                .fup(ENTRY + 1)
                .tip(0x9000)
                .tnt("T");
        assertThat(read(
                                perThread(false).buffer(7, 0, packets.toBytes()),
                                "script",
                                "--itrace=bxwe",
                                "-F",
                                "event,flags,ip,addr")
                        .out())
                .containsSubsequence(
                        "tr strt",
                        "transactions:",
                        "transaction begin",
                        "ptwrite:",
                        "payload: 0x2a",
                        "transaction abort",
                        "tx abrt",
                        "401001 =>",
                        "instruction trace error type 1",
                        "ip 0x9000 code 5: missing code");
    }

    private PtRecordings perThread(boolean isSnapshot) {
        return new PtRecordings(false, isSnapshot).at(10, 0).exec(7, ones, BASE);
    }

    /** At each time, a run from the entry point to the first system call. */
    private static byte[] visits(long... times) {
        PtPackets packets = new PtPackets();
        for (long time : times) {
            packets.psb().tsc(time).psbEnd().mode(64).enable(ENTRY).disable(0);
        }
        return packets.toBytes();
    }

    private Run read(PtRecordings recording, Object... words) {
        return Pugmark.withInput(
                        new ByteArrayInputStream(recording.toBytes()),
                        Stream.concat(Stream.of(words), Stream.of("-i", "-", "--symfs", folder))
                                .toArray())
                .succeeded();
    }

    private Path program(String name, String code) throws IOException {
        Files.writeString(folder.resolve(name + ".s"), ".globl _start\n_start: " + code + "\n");
        Run.in(folder, Prerequisites.tool("gcc"), "-nostdlib", "-static", name + ".s", "-o", name)
                .succeeded();
        return folder.resolve(name);
    }
}
