package dev.pugmark.linux.record;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pugmark.api.flow.ExecutedRange;
import dev.pugmark.api.flow.ExecutionTrace;
import dev.pugmark.linux.FakeSysfs;
import dev.pugmark.linux.Live;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** There is no trace unit here: sysfs is a tree of ours, and a trace from real hardware is replayed through an AUX area of ours. */
class CsEtmTest {
    private static final String ETM4 =
            "trcidr/trcidr0=0x28000ea1 trcidr/trcidr1=0x4100f403 trcidr/trcidr2=0x20001088 trcidr/trcidr8=0x0 mgmt/trcauthstatus=0xcc";
    private static final String ETE =
            "trcidr/trcidr0=0x2801cea1 trcidr/trcidr1=0x4100fff0 trcidr/trcidr2=0xd0001088 trcidr/trcidr8=0x0 mgmt/trcauthstatus=0xcc mgmt/trcdevarch=0x47705a13 ts_source=1";
    /** A Cortex-A53's: VMIDs of 8 bits. */
    private static final String SMALL_VMID = ETM4.replace("0x20001088", "0x488");

    private static final long TIMESTAMP = 1 << 28;
    /** Maps the traced program's code where it once ran, without running it, and waits for the replay. */
    private static final String HOST = """
            #include <fcntl.h>
            #include <sys/mman.h>
            #include <unistd.h>
            int main(int argc, char **argv) {
                void *code = (void *) 0x400000;
                if (mmap(code, 0x1d0000, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, open(argv[1], O_RDONLY), 0x10000) != code) return 1;
                for (int i = 0; i < 3000 && access(argv[2], F_OK) != 0; i++) usleep(10000);
                return 0;
            }
            """;

    @TempDir
    Path folder;

    private final RecordOptions options = new RecordOptions();
    private final List<String> remarks = new ArrayList<>();
    private FakeSysfs machine;

    @ParameterizedTest
    @CsvSource({"0, 0x4000", "1, 0x4000", "2, 0x8000"})
    void contextidMeansPidsAtEitherLevelAndIsOnForEachCpu(int level, long bit) {
        describe(level, ETM4);
        assertThat(config("cs_etm//u")).isEqualTo(bit | TIMESTAMP);
        assertThat(config("cs_etm/contextid=0,timestamp=0,cycacc,retstack/")).isEqualTo(1 << 12 | 1 << 29);
        options.perThread = true;
        assertThat(config("cs_etm//u")).isZero();
        assertThat(config("cs_etm/contextid/u")).isEqualTo(bit);
    }

    @Test
    void guestsPidsComeOnTopOfTheHosts() {
        describe(2, ETE);
        assertThat(config("cs_etm/contextid1/")).isEqualTo(0xc000 | TIMESTAMP);
        assertThat(config("cs_etm/contextid1,contextid2=0/")).isEqualTo(0x4000 | TIMESTAMP);
    }

    @Test
    void whatTheKernelWouldRefuseGetsItsReason() {
        describe(1, ETM4.replace("0x28000ea1", "0x28000ca1"));
        assertThatThrownBy(() -> planned("cs_etm/contextid2/")).hasMessageContaining("this one runs at EL1");
        assertThatThrownBy(() -> planned("cs_etm/config=0x8000/")).hasMessageContaining("this one runs at EL1");
        assertThatThrownBy(() -> planned("cs_etm/retstack/"))
                .hasMessageContaining("CPU 0 cannot trace with a return stack");

        describe(0, ETM4);
        assertThatThrownBy(() -> planned("cs_etm/contextid2/")).hasMessageContaining("Use contextid");
    }

    @Test
    void aSinkIsNamedByItsId() {
        describe(0, ETM4);
        assertThat(planned("cs_etm/@tmc_etr0,cycacc/u").attr().get(AttrField.CONFIG2))
                .isEqualTo(0xa6509eaeL);
        assertThatThrownBy(() -> planned("cs_etm/@tmc_etr1/")).hasMessageContaining("the sinks are tmc_etf0, tmc_etr0");
        assertThatThrownBy(() -> planned("cs_etm/@tmc_etr0,@tmc_etf0/")).hasMessageContaining("two sinks");
    }

    @Test
    void idsThatWouldBeDroppedAreWarnedOf() throws IOException {
        describe(2, SMALL_VMID);
        assertThatThrownBy(() -> planned("cs_etm/contextid/")).hasMessageContaining("32-bit VMID");
        assertThat(warnings("cs_etm//")).singleElement().asString().contains("no PIDs in the trace");

        describe(2, ETM4);
        assertThat(warnings("cs_etm//")).isEmpty();
        assertThat(warnings("cs_etm/contextid1,contextid=0/"))
                .singleElement()
                .asString()
                .contains("only the PIDs of guests");
        new FakeSysfs(folder)
                .write("proc/sys/kernel/osrelease", "6.1.0")
                .write("boot/config-6.1.0", "# CONFIG_PID_IN_CONTEXTIDR is not set");
        assertThat(warnings("cs_etm//")).singleElement().asString().contains("CONFIG_PID_IN_CONTEXTIDR");
        Files.createSymbolicLink(
                Files.createDirectories(folder.resolve("proc/self/ns")).resolve("pid"), Path.of("pid:[4026532000]"));
        assertThat(warnings("cs_etm//")).singleElement().asString().contains("initial PID namespace");
    }

    @Test
    void perfReadsTheMetadataOfAnEte() throws IOException {
        describe(2, ETE);
        record(
                "cs_etm/contextid,contextid1,timestamp,retstack/u",
                new byte[16],
                folder.resolve("absent"),
                List.of("true"));
        for (String perf : List.of(Prerequisites.tool("perf"), Prerequisites.newPerf())) {
            assertThat(Run.in(folder, perf, "report", "-D", "-i", "etm.data")
                            .out()
                            .replaceAll("[ \t]+", " "))
                    .as(perf)
                    .contains(
                            "Magic number 5050505050505050",
                            "TRCCONFIGR 98c0",
                            "TRCTRACEIDR 12",
                            "TRCIDR2 d0001088",
                            "TRCDEVARCH 47705a13");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void whatWasRecordedDecodes(boolean inSnapshots) throws IOException {
        options.snapshot = inSnapshots;
        Path snapshot = Prerequisites.corpus("coresight/etm4-cc1/snapshot");
        StringBuilder code = new StringBuilder();
        Matcher dump = Pattern.compile("file=(.*)\\s+address=0x(\\p{XDigit}+)")
                .matcher(Files.readString(snapshot.resolve("cpu_1.ini")));
        while (dump.find()) {
            code.append(".org %d\n.incbin \"%s\"\n"
                    .formatted(Long.parseLong(dump.group(2), 16) - 0x400000, snapshot.resolve(dump.group(1))));
        }
        Files.writeString(folder.resolve("code.s"), code);
        Run.in(
                        folder,
                        Prerequisites.tool("aarch64-linux-gnu-gcc"),
                        "-nostdlib",
                        "-static",
                        "-Wl,-Ttext=0x400000,--build-id=none,-e0",
                        "code.s",
                        "-o",
                        "cc1")
                .succeeded();
        Files.writeString(folder.resolve("host.c"), HOST);
        Run.in(folder, Prerequisites.tool("gcc"), "-fPIE", "-pie", "host.c", "-o", "host")
                .succeeded();
        describe(1, SMALL_VMID);

        record(
                "cs_etm/@tmc_etr0/u",
                Files.readAllBytes(snapshot.resolve("cstrace.bin")),
                folder.resolve("done"),
                List.of(folder + "/host", folder + "/cc1", folder + "/done"));

        try (Stream<ExecutedRange> ranges = ExecutionTrace.open(options.output).ranges()) {
            assertThat(ranges.collect(Collectors.groupingBy(
                            range -> "cpu " + range.cpu().orElse(-1) + " EL"
                                    + range.exceptionLevel().orElseThrow(),
                            Collectors.summingLong(ExecutedRange::instructions))))
                    .isEqualTo(Map.of("cpu 1 EL0", 7_581_461L));
        }
    }

    private void record(String event, byte[] trace, Path done, List<String> command) {
        Live.requirePerfEvents();
        options.events = machine.parser().parse(event);
        options.command = command;
        options.perThread = true;
        options.output = folder.resolve("etm.data");
        options.keepBinaries = false;
        options.catchSignals = false;
        Replay replay = new Replay(89, trace, false, done);
        replay.piece = trace.length;
        replay.recorder = new Recorder(options, _ -> {}, replay.kernel());
        assertThat(replay.recorder.run().status()).isZero();
    }

    private void describe(int level, String registers) {
        machine = new FakeSysfs(folder.resolve("sys" + level + registers.hashCode())).coreSight(level, 2, registers);
        options.sysfs = machine.sysfs();
    }

    private long config(String event) {
        return planned(event).attr().config();
    }

    private EventSpec planned(String event) {
        options.events = machine.parser().parse(event);
        return new SamplingPlan(options, _ -> {}).groups().getFirst().leader();
    }

    private List<String> warnings(String event) {
        remarks.clear();
        new CsEtm(folder).warn(planned(event), options.sysfs.matching("cs_etm").getFirst(), options, remarks::add);
        return remarks;
    }
}
