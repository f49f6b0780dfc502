package dev.pugmark.export.text.flow;

import static dev.pugmark.testkit.EtmRecordings.CONTEXT_ID;
import static dev.pugmark.testkit.EtmRecordings.OVERWRITE;
import static dev.pugmark.testkit.EtmRecordings.RAW;
import static dev.pugmark.testkit.EtmRecordings.RETURN_STACK;
import static dev.pugmark.testkit.EtmRecordings.TRUNCATED;
import static dev.pugmark.testkit.EtmRecordings.VMID;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.Zstd;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.SampleFilter;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.testkit.EtmPackets;
import dev.pugmark.testkit.EtmPackets.Context;
import dev.pugmark.testkit.EtmRecordings;
import dev.pugmark.testkit.Run;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One rule at a time, on a few packets. */
class SmallTracesTest {
    /** At 0x1000: nop; cbz x0, 0x1000; bl 0x9000; ret. */
    private static final String CODE = "1f2003d5" + "e0ffffb4" + "fe1f0094" + "c0035fd6";

    private static final Context USER = new Context(0, 5, -1);
    private static final String ROUND = "range 1000 1008 2 A64 E br";

    @TempDir
    Path folder;

    @Test
    void eachStageThatGivesNothingIsNamed() throws IOException {
        assertThat(flow(recording(CONTEXT_ID)).err()).contains("holds no trace bytes: the kernel announced none");
        assertThat(flow(recording(CONTEXT_ID)
                                .trace(
                                        0,
                                        RAW,
                                        new EtmPackets()
                                                .atoms("ENEN")
                                                .address(0x1000)
                                                .toBytes()))
                        .err())
                .contains("no synchronisation point to start from");
        assertThat(flow(recording(CONTEXT_ID)
                                .trace(
                                        0,
                                        RAW,
                                        new EtmPackets()
                                                .sync(0)
                                                .address(0x7000, USER)
                                                .atoms("E")
                                                .toBytes()))
                        .err())
                .contains("no code for the addresses");
        assertThat(flow(recording(CONTEXT_ID)
                                .trace(0, RAW, new EtmPackets().sync(0).toBytes()))
                        .err())
                .contains("tells of none that ran");
        assertThat(flow(recording(CONTEXT_ID).trace(0, 0, frames(0x33, start().atoms("E"))))
                        .err())
                .contains("unknown trace id 33");
    }

    @Test
    void strictFailsWhereNothingIsDecodedOrAStreamIsSkipped() throws IOException {
        byte[] known = frames(0x10, start().atoms("E"));
        byte[] unknown = frames(0x33, start().atoms("E"));
        assertThat(strictStatus(recording(CONTEXT_ID).trace(0, 0, known))).isZero();
        assertThat(strictStatus(
                        recording(CONTEXT_ID).trace(0, 0, known),
                        report -> report.filter = new SampleFilter(
                                Set.of(), IntSet.of(77), IntSet.of(), IntSet.of(), List.of(), Set.of(), Set.of())))
                .isOne();
        assertThat(strictStatus(recording(CONTEXT_ID).trace(0, 0, known), report -> report.function = "absent"))
                .isOne();
        assertThat(strictStatus(recording(CONTEXT_ID).trace(0, 0, known).trace(0, 0, unknown)))
                .isOne();
        assertThat(strictStatus(recording(CONTEXT_ID))).isOne();
        assertThat(strictStatus(recording(CONTEXT_ID)
                        .trace(0, RAW, new EtmPackets().sync(0).toBytes())))
                .isOne();
    }

    private int strictStatus(EtmRecordings recording) throws IOException {
        return strictStatus(recording, _ -> {});
    }

    private int strictStatus(EtmRecordings recording, Consumer<FlowReport> choice) throws IOException {
        Path file = recording.records.writeTo(folder.resolve("perf.data"));
        Path code = Files.write(folder.resolve("code"), HexFormat.of().parseHex(CODE));
        return Flows.print(
                        Input.of(file),
                        Flows.withCode(code + "@1000"),
                        "text",
                        choice.andThen(report -> report.isStrict = true))
                .status();
    }

    @Test
    void anAuxRecordThatBeginsMidStreamIsDecodedFromItsFirstSync() throws IOException {
        byte[] bytes = new EtmPackets()
                .atoms("EEN")
                .address(0x1008)
                .sync(0)
                .address(0x1000, USER)
                .atoms("E")
                .toBytes();
        Run run = flow(recording(CONTEXT_ID)
                .trace(0, RAW | TRUNCATED, start().atoms("E").toBytes())
                .trace(0, RAW, bytes)
                .announce(0, RAW, 100));
        assertThat(rangesOf(run)).containsExactly(ROUND, ROUND);
        assertThat(run.err())
                .contains(
                        "the trace buffer was full",
                        "4 bytes before a synchronisation point",
                        "bytes of trace did not reach the file");
    }

    @Test
    void bytesWhoseAuxRecordWasLostKeepTheirPlace() throws IOException {
        EtmRecordings recording = recording(CONTEXT_ID)
                .unannounced(0, start().atoms("N").toBytes())
                .trace(0, RAW, start().atoms("E").toBytes())
                .unannounced(0, start().atoms("N").toBytes());
        assertThat(rangesOf(flow(recording))).containsExactly(ROUND.replace('E', 'N'), ROUND, ROUND.replace('E', 'N'));
    }

    @Test
    void aSnapshotsRecordGivesItsEnd() throws IOException {
        assertThat(rangesOf(flow(recording(CONTEXT_ID)
                        .trace(0, RAW, start().atoms("E").toBytes())
                        .trace(0, RAW | OVERWRITE, start().atoms("EE").toBytes()))))
                .containsExactly(ROUND, ROUND, ROUND);
    }

    @Test
    void aBarrierBreaksEveryStream() throws IOException {
        ByteArrayOutputStream buffer = new ByteArrayOutputStream();
        buffer.writeBytes(frames(0x10, start().atoms("E")));
        buffer.writeBytes(HexFormat.of().parseHex("ffffff7f".repeat(4)));
        buffer.writeBytes(frames(
                0x10,
                new EtmPackets().atoms("EEE").sync(0).address(0x1000, USER).atoms("E")));
        Run run = flow(recording(CONTEXT_ID).trace(0, 0, buffer.toByteArray()));
        assertThat(rangesOf(run)).containsExactly(ROUND, ROUND);
        assertThat(run.err()).contains("wrapped round");
    }

    @ParameterizedTest
    @CsvSource({"0x1008", "0x100c"})
    void anAddressReplacesTheOneBeforeItWhetherOrNotThatWasSeenBefore(long replaced) throws IOException {
        EtmPackets trace = new EtmPackets().sync(0).traceOn().address(0x100c, USER);
        trace.atoms("E").address(replaced).address(0x1000).atoms("E");
        Run run = flow(recording(CONTEXT_ID).trace(0, RAW, trace.toBytes()));
        assertThat(rangesOf(run)).containsExactly("range 100c 1010 1 A64 E ibr.ret", ROUND);
        assertThat(run.err()).doesNotContain("disagree");
    }

    @Test
    void aQPacketFromAUnitThatHasNoneIsDamage() throws IOException {
        byte[] trace = start().atoms("E").raw(0xa0, 7).atoms("E").toBytes();
        Run run = flow(recording(CONTEXT_ID).trace(0, RAW, trace));
        assertThat(rangesOf(run)).containsExactly(ROUND);
        assertThat(run.err()).contains("no packet begins with 0xa0");
    }

    @Test
    void aReturnWhoseCallWasMissedIsAGap() throws IOException {
        // The call leads to code that is missing, and there the stack may have changed.
        Run run = flow(recording(CONTEXT_ID | RETURN_STACK)
                .trace(0, RAW, start().atoms("NEE").address(0x100c).atoms("EE").toBytes()));
        assertThat(rangesOf(run)).endsWith("range 1008 100c 1 A64 E br.link", "range 100c 1010 1 A64 E ibr.ret");
        assertThat(run.err()).contains("missing code at 0x9000", "return after a gap at 0x100c");
    }

    @Test
    void codeThatCannotBeWhatRanIsReported() throws IOException {
        assertThat(flow(recording(CONTEXT_ID).trace(0, RAW, start().atoms("NN").toBytes()))
                        .err())
                .contains("at 0x1008", "bl 0x9000", "has no condition");
        assertThat(flow(recording(CONTEXT_ID)
                                .trace(
                                        0,
                                        RAW,
                                        start().atoms("E")
                                                .address(0x100c)
                                                .atoms("E")
                                                .toBytes()))
                        .err())
                .contains("the trace goes on at 0x100c");
    }

    @Test
    void aReturnThatFitsGuestAndMonitorAlikeHasNoOwnerUntilItsEndTells() throws IOException {
        Context user = new Context(0, 17, 5);
        Context host = new Context(2, 17, 5);
        EtmPackets trace = new EtmPackets().sync(0).traceOn();
        // The monitor calls the host from 0x1004, and the guest is interrupted there.
        trace.address(0x1000, user).exception(2, 0x1004).address(-0x1000, host).atoms("E");
        trace.address(-0x2000, new Context(1, 17, 5))
                .atoms("E")
                .address(0x1000, user)
                .exception(14, 0x1004)
                .address(-0x1000, host)
                .atoms("E");
        trace.address(0x1004, user)
                .atoms("E")
                .exception(14, 0x1004)
                .address(-0x1000, host)
                .atoms("E");
        Run open = flow(recording(CONTEXT_ID | VMID).trace(0, RAW, trace.toBytes()));
        assertThat(ownersAtEl0(open)).containsExactly(" tid=5", " tid=5 guest=17", "");
        assertThat(open.err()).contains("the owner of 1 stay at EL0 is unknown");

        trace.address(0x1004, user)
                .atoms("E")
                .exception(2, 0x1004)
                .address(-0x2000, new Context(1, 17, 5))
                .atoms("E");
        assertThat(ownersAtEl0(flow(recording(CONTEXT_ID | VMID).trace(0, RAW, trace.toBytes()))))
                .containsExactly(" tid=5", " tid=5 guest=17", " tid=5 guest=17", " tid=5 guest=17");
    }

    /** The kernel's code has the id 0. The buffer is of all threads, by perf or simpleperf, or of one. */
    @ParameterizedTest
    @CsvSource({"-1, 5, 0, 5", "-1, 0, -, -", "0, 0, -, -", "9, 0, 9, 9"})
    void theIdZeroIsTheIdleThreadsOnlyIfTheKernelWritesIds(int buffer, int userId, String kernel, String user)
            throws IOException {
        EtmPackets trace = new EtmPackets().sync(0).traceOn();
        trace.address(0x1000, new Context(1, 0, -1)).atoms("E");
        trace.address(0x1000, new Context(0, userId, -1)).atoms("E");
        EtmRecordings recording = recording(CONTEXT_ID);
        recording.bufferThread = buffer;
        recording.runningThread = 9;
        Run run = flow(recording.trace(0, RAW, trace.toBytes()));
        assertThat(run.lines().stream()
                        .filter(line -> line.startsWith("context"))
                        .map(line -> line.replaceAll(".*(=-$| tid=)", "").replaceAll("^$", "-")))
                .containsExactly(kernel, user);
        assertThat(run.err().contains("the owner of some instructions is unknown"))
                .isEqualTo(user.equals("-"));
    }

    @Test
    void damagedMetadataGetsOneMessage() throws IOException {
        byte[] whole = recording(CONTEXT_ID)
                .trace(0, RAW, start().atoms("E").toBytes())
                .records
                .toFile();
        int magic = new String(whole, ISO_8859_1).indexOf("PPPPPPPP");
        for (int at : new int[] {magic - 24, magic - 16, magic, magic + 17}) {
            byte[] damaged = whole.clone();
            damaged[at] = 9;
            Run run = Flows.print(
                    Input.of(Files.write(folder.resolve("damaged.data"), damaged)),
                    AnalysisOptions.defaults(),
                    "text",
                    _ -> {});
            assertThat(run.status()).isNotZero();
            assertThat(run.err().lines()).singleElement().asString().contains("damaged.data");
        }
    }

    @Test
    void aConditionalCallOrReturnThatIsPassedByOpensAndEndsNoFrame() throws IOException {
        // A32 at 0x1000: blne 0x1000; blx 0x100c; b 0x1008. T32 at 0x100c: it eq; bxeq lr; bx lr.
        Path code = Files.write(
                folder.resolve("code"),
                HexFormat.of().parseHex("feffff1b" + "000000fa" + "feffffea" + "08bf" + "7047" + "7047"));
        EtmPackets trace = new EtmPackets()
                .sync(0)
                .raw(0x82, 0, 8, 0, 0, 0x20)
                .atoms("NENE")
                .raw(0x95, 2)
                .atoms("E");
        Path file = recording(0).trace(0, RAW, trace.toBytes()).records.writeTo(folder.resolve("a32.data"));
        assertThat(rangesOf(Flows.print(
                        Input.of(file), Flows.withCode(code + "@1000"), "ranges", report -> report.isStrict = true)))
                .containsExactly(
                        "range 1000 1004 1 A32 N br.link",
                        "range 1004 1008 1 A32 E br.link",
                        "range 100c 1010 2 T32 N ibr.implied-ret",
                        "range 1010 1012 1 T32 E ibr.implied-ret",
                        "range 1008 100c 1 A32 E br");
        assertThat(Flows.print(Input.of(file), Flows.withCode(code + "@1000"), "calls", _ -> {})
                        .lines())
                .hasSize(3)
                .element(1)
                .asString()
                .contains(" 3 instructions");
    }

    @Test
    void simpleperfsPackedBuffersAreUnpacked() throws IOException {
        byte[] trace = start().atoms("EEE").toBytes();
        byte[] packed = Zstd.compress(trace);
        EtmRecordings recording = recording(CONTEXT_ID).announce(0, RAW, trace.length);
        recording
                .records
                .record(71, 0, (long) packed.length, 0L, 0L, 0, 0, 0, 0)
                .payload(packed);
        assertThat(flow(recording).out())
                .contains(ROUND)
                .isEqualTo(flow(recording(CONTEXT_ID).trace(0, RAW, trace)).out());
    }

    @Test
    void theLimitOfUnpackingHoldsForAllBuffersTogether() throws IOException {
        byte[] packed = Zstd.compress(new byte[33 << 20]);
        EtmRecordings recording = recording(CONTEXT_ID);
        for (long i = 0; i < 4; i++) {
            recording
                    .records
                    .record(71, 0, (long) packed.length, i * (33 << 20), 0L, 0, 0, 0, 0)
                    .payload(packed);
        }
        Run run = flow(recording);
        assertThat(run.status()).isNotZero();
        assertThat(run.err()).contains("the trace up to here unpacks to over 128 MiB");
    }

    private static EtmPackets start() {
        return new EtmPackets().sync(0).traceOn().address(0x1000, USER);
    }

    private static byte[] frames(int id, EtmPackets packets) {
        return EtmPackets.frames(new TreeMap<>(Map.of(id, packets.toBytes())), new Random(1));
    }

    private static EtmRecordings recording(int configuration) {
        return new EtmRecordings(2, 1, configuration, 0, true);
    }

    private Run flow(EtmRecordings recording) throws IOException {
        Path code = Files.write(folder.resolve("code"), HexFormat.of().parseHex(CODE));
        return Flows.print(
                Input.of(recording.records.writeTo(folder.resolve("small.data"))),
                Flows.withCode(code + "@1000"),
                "ranges",
                _ -> {});
    }

    private static List<String> rangesOf(Run run) {
        return run.lines().stream().filter(line -> line.startsWith("range")).toList();
    }

    private static List<String> ownersAtEl0(Run run) {
        return run.lines().stream()
                .filter(line -> line.startsWith("context el=0"))
                .map(line -> line.replaceAll(".*vmid=5", ""))
                .toList();
    }
}
