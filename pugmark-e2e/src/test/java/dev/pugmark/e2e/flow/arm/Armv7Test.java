package dev.pugmark.e2e.flow.arm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Etm3Traces;
import dev.pugmark.testkit.EtmRecordings;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** ETMv3 and PTM in recordings. {@link CoreSightCorpusTest} has their snapshots. */
class Armv7Test {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void bothProtocolsGiveWhatRanAndWhoRanIt(boolean isPtm) throws IOException {
        List<Object> input = sample(isPtm, Etm3Traces.CONTEXT_IDS, isPtm ? Etm3Traces.ptm() : Etm3Traces.etm3());

        assertThat(flow(input, "--format", "ip", "--tid", "7", "--strict").lines())
                .containsExactly("1000", "1018", "101c");
        assertThat(flow(input, "--format", "ip", "--tid", "300").lines())
                .containsExactly("1004", "1008", "1018", "101c", "100c", "1010", "1014");
        assertThat(flow(input, "--format", "count").lines()).containsExactly("10");
        assertThat(flow(input, "--format", "ranges").lines())
                .containsSubsequence(
                        "context el=- sec=NS bits=32 cid=721 vmid=- tid=7",
                        "exception e ret=1004",
                        "context el=- sec=NS bits=32 cid=12c22 vmid=- tid=300",
                        "exception a ret=100c",
                        "range 100c 1010 1 A32 N br.link");
        assertThat(flow(input).lines())
                .filteredOn(line -> line.contains("[interrupt"))
                .singleElement()
                .asString()
                .endsWith("[interrupt at 1004]");
        assertThat(flow(input, "--format", "packets").out()).contains("i-sync", "exception e", "address 1018");
    }

    @Test
    void anOverflowAndJazelleCodeAreGaps() throws IOException {
        // An I-sync, an instruction, an I-sync after an overflow, an instruction, a branch to bytecodes, an
        // instruction.
        byte[] packets = HexFormat.of()
                .parseHex("000000000080" + "082900100000" + "84" + "084918100000" + "84" + "8180818020" + "84");
        Run run = flow(sample(false, 0, packets), "--format", "ip");

        assertThat(run.lines()).containsExactly("1000", "1018");
        assertThat(run.err()).contains("(overflow)", "it is Jazelle code");
    }

    @Test
    void aTraceOfDataIsNamedAndSkipped() throws IOException {
        assertThat(flow(sample(false, 0xc, Etm3Traces.etm3())).err()).contains("it also traces data");
    }

    @Test
    void aRecordingGivesWhatItsSnapshotDoes() throws IOException {
        Path snapshot = Prerequisites.corpus("coresight/etm3-ptm-tc2/snapshot");
        byte[] frames = Files.readAllBytes(snapshot.resolve("cstrace.bin"));
        Path file = Files.write(
                folder.resolve("perf.data"),
                EtmRecordings.ofArmv7(
                                new long[] {0x10001860, 0x11, Etm3Traces.CCER, Etm3Traces.ETM_IDR},
                                new long[] {0x10001000, 0x13, 0x34c01ac2, Etm3Traces.PTM_IDR})
                        .trace(0, 0, frames)
                        .records
                        .toFile());

        for (String id : List.of("11", "13")) {
            List<Object> recorded = List.of("-i", file, "--image", snapshot.resolve("kernel_dump.bin") + "@c0008000");
            assertThat(flow(recorded, "--trace-id", id, "--format", "ranges").lines())
                    .hasSizeGreaterThan(1500)
                    .isEqualTo(flow(List.of("--arm-snapshot", snapshot), "--trace-id", id, "--format", "ranges")
                            .lines());
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void nothingIsLostOrRepeatedBetweenChunks(boolean isPtm) throws IOException {
        int rounds = 5000;
        ByteArrayOutputStream packets = new ByteArrayOutputStream();
        for (int i = 0; i < rounds; i++) {
            byte[] round = isPtm ? Etm3Traces.ptm() : Etm3Traces.etm3();
            // From the second on, the I-syncs are periodic.
            round[11] = (byte) (i == 0 ? 0x29 : 0x09);
            packets.writeBytes(round);
        }
        List<Object> input = sample(isPtm, Etm3Traces.CONTEXT_IDS, packets.toByteArray());

        assertThat(flow(input, "--format", "ip", "--jobs", "3", "--strict").out())
                .isEqualTo("1000\n1018\n101c\n1004\n1008\n1018\n101c\n100c\n1010\n1014\n".repeat(rounds));
    }

    @Test
    void timestampsAndCyclesAreThoseOfTheAnswers() throws IOException {
        for (String id : List.of("12", "13")) {
            assertThat(timestamps(packets("etm3-ptm-tc2", id)))
                    .isNotEmpty()
                    .isEqualTo(timestamps(answer("etm3-ptm-tc2", id)));
        }
        assertThat(sumAfter("i-sync", "cycle-count (\\d+)", packets("etm3-ptm-tc2", "12")))
                .isEqualTo(sumAfter("on normal", "cc=(\\d+)", answer("etm3-ptm-tc2", "12")));
    }

    /** The sums of the answers' counts, up to the first return. */
    @Test
    void theFirstCallOfAStreamHasAllItsCycles() {
        List<Object> input = List.of("--arm-snapshot", Prerequisites.corpus("coresight/etm3-ptm-tc2/snapshot"));

        assertThat(flow(input, "--trace-id", "10", "--format", "calls").lines().getFirst())
                .contains(" 10 instructions, 0 ticks, 94 cycles");
        assertThat(flow(input, "--trace-id", "13", "--format", "calls").lines().getFirst())
                .contains(" 35 instructions, 0 ticks, 960 cycles");
    }

    /** The answer has them as they are in the packets, and so out of order. */
    @Test
    void aCortexA9GivesItsTimesInGrayCode() throws IOException {
        List<Long> times = timestamps(packets("ptm-snowball", "10"));

        assertThat(times).isSorted();
        assertThat(times.stream().map(time -> time ^ time >>> 1)).isEqualTo(timestamps(answer("ptm-snowball", "10")));
    }

    private static String packets(String example, String id) {
        Path snapshot = Prerequisites.corpus("coresight/" + example + "/snapshot");
        return flow(List.of("--arm-snapshot", snapshot), "--trace-id", id, "--format", "packets")
                .out();
    }

    private static String answer(String example, String id) throws IOException {
        return Files.readString(Prerequisites.corpus("coresight/" + example + "/expected/ETB_0.id" + id + ".txt"));
    }

    private static List<Long> timestamps(String text) {
        return Pattern.compile("timestamp (\\w+)")
                .matcher(text)
                .results()
                .map(found -> Long.parseLong(found.group(1), 16))
                .toList();
    }

    private static long sumAfter(String start, String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text.substring(text.indexOf(start)))
                .results()
                .mapToLong(found -> Long.parseLong(found.group(1)))
                .sum();
    }

    private List<Object> sample(boolean isPtm, long etmcr, byte[] packets) throws IOException {
        Path code = Files.write(folder.resolve("code"), HexFormat.of().parseHex(Etm3Traces.CODE));
        Recordings recording = Etm3Traces.recording(etmcr, isPtm ? Etm3Traces.PTM_IDR : Etm3Traces.ETM_IDR, packets);
        return List.of("-i", Files.write(folder.resolve("perf.data"), recording.toFile()), "--image", code + "@1000");
    }

    private static Run flow(List<Object> input, Object... flags) {
        return Pugmark.run(Stream.of(Stream.of("flow"), input.stream(), Stream.of(flags))
                        .flatMap(words -> words)
                        .toArray())
                .succeeded();
    }
}
