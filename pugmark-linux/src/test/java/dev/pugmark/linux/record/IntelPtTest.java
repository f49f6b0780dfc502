package dev.pugmark.linux.record;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pugmark.api.flow.ExecutedRange;
import dev.pugmark.api.flow.ExecutionTrace;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.linux.FakeSysfs;
import dev.pugmark.linux.Live;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Replays a trace from real hardware through an AUX area of ours, beside a dummy event of the real kernel. */
class IntelPtTest {
    private static final int PT_TYPE = 88;

    /** Maps the traced program's code where it once ran, without running it, and waits for the replay. */
    private static final String HOST = """
            #include <fcntl.h>
            #include <sys/mman.h>
            #include <unistd.h>
            int main(int argc, char **argv) {
                void *code = (void *) 0x401000;
                if (mmap(code, 0x87000, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, open(argv[1], O_RDONLY), 0x1000) != code) return 1;
                for (int i = 0; i < 3000 && access(argv[2], F_OK) != 0; i++) usleep(10000);
                return 0;
            }
            """;

    @TempDir
    Path folder;

    private final RecordOptions options = new RecordOptions();
    private FakeSysfs machine;

    @BeforeEach
    void describeASkylake() {
        machine = new FakeSysfs(folder.resolve("sys"))
                .pmu(
                        "intel_pt",
                        "type=" + PT_TYPE + " nr_addr_filters=2 tsc_art_ratio=308:2 max_nonturbo_ratio=37"
                                + " format/pt=config:0 format/cyc=config:1 format/mtc=config:9 format/tsc=config:10 format/noretcomp=config:11"
                                + " format/ptw=config:12 format/branch=config:13 format/mtc_period=config:14-17 format/psb_period=config:24-27"
                                + " caps/mtc=1 caps/mtc_periods=249 caps/psb_cyc=1 caps/psb_periods=3f caps/ptwrite=0");
        options.sysfs = machine.sysfs();
    }

    @Test
    void theDefaultsArePerfsAndTermsOverruleThem() {
        // The first is what perf chose for the corpus's recordings of such a CPU.
        assertThat(planned("intel_pt//u").attr().config()).isEqualTo(0x300e601);
        assertThat(planned("intel_pt/cyc,mtc=0,psb_period=1,name=mine/k").attr().config())
                .isEqualTo(0x1002403);
        assertThatThrownBy(() -> planned("intel_pt/ptw/")).hasMessageContaining("has no ptw");
        assertThatThrownBy(() -> planned("intel_pt/mtc_period=4/")).hasMessageContaining("{0, 3, 6, 9}");
    }

    @Test
    void filtersAreTurnedIntoOffsets() throws IOException {
        Path program = Prerequisites.corpus("intel-pt/static-c/images/hello").toRealPath();
        options.addressFilter = "filter _start @ " + program + ", tracestop 0xffffffff81000000 / 16";
        assertThat(planned("intel_pt//").setting(TraceSource.FILTER))
                .isEqualTo("filter 0x16a0/0x2b@" + program + ",stop 0xffffffff81000000/0x10");
        options.addressFilter = "filter absent @ " + program;
        assertThatThrownBy(() -> planned("intel_pt//")).hasMessageContaining("no function absent");
        options.addressFilter = "filter 1/1 filter 2/1 filter 3/1";
        assertThatThrownBy(() -> planned("intel_pt//")).hasMessageContaining("takes 2 address filters");
        assertThatThrownBy(() -> planned("cpu-clock")).hasMessageContaining("need -e intel_pt");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void perfAndWeDecodeWhatWasRecorded(boolean snapshot) throws IOException {
        Live.requirePerfEvents();
        Prerequisites.require(
                System.getProperty("os.arch").equals("amd64"), "perf decodes PT only from a recording made on x86");
        Path corpus = Prerequisites.corpus("intel-pt/static-c");
        Path program = corpus.resolve("images/hello").toRealPath();
        Files.writeString(folder.resolve("host.c"), HOST);
        Run.in(folder, Prerequisites.tool("gcc"), "-fPIE", "-pie", "host.c", "-o", "host")
                .succeeded();
        // The replayed TSC values are of another machine and day, so the recording must do without times.
        options.events = machine.parser().parse("intel_pt/tsc=0/u");
        options.command = List.of(folder + "/host", program.toString(), folder + "/done");
        options.perThread = true;
        options.output = folder.resolve("pt.data");
        options.keepBinaries = false;
        options.catchSignals = false;
        options.snapshot = snapshot;
        options.addressFilter = "filter * @ " + program;
        // Both are smaller than all that is written, so that the area wraps.
        options.auxPages = snapshot ? 4 : 1;
        Replay replay =
                new Replay(PT_TYPE, Files.readAllBytes(corpus.resolve("trace.pt")), snapshot, folder.resolve("done"));
        replay.recorder = new Recorder(options, _ -> {}, replay.kernel());

        assertThat(replay.recorder.run().status()).isZero();

        assertThat(replay.filter).isEqualTo("filter 0x0/0x" + Long.toHexString(Files.size(program)) + "@" + program);
        assertThat(replay.isWritable).isEqualTo(!snapshot);
        MappedFile packed = MappedFile.open(corpus.resolve("expected/instructions.txt.zst"));
        List<String> answer = packed.slice(0, packed.size(), ByteOrder.LITTLE_ENDIAN)
                .string(0)
                .lines()
                .toList();
        try (Stream<ExecutedRange> ranges = ExecutionTrace.open(options.output).ranges()) {
            assertThat(ranges.flatMapToLong(ExecutedRange::addresses)
                            .mapToObj(Long::toHexString)
                            .toList()
                            .equals(answer))
                    .isTrue();
        }
        for (String perf : List.of(Prerequisites.tool("perf"), Prerequisites.newPerf())) {
            List<String> lines = Run.in(folder, perf, "script", "-i", "pt.data", "--itrace=i1ie", "-F", "ip")
                    .lines();
            assertThat(lines.size()).as(perf).isEqualTo(answer.size());
            assertThat(lines.stream().map(String::strip).toList().equals(answer))
                    .as(perf)
                    .isTrue();
            assertThat(Run.in(folder, perf, "report", "-D", "-i", "pt.data")
                            .out()
                            .replaceAll(" +", " "))
                    .contains(
                            "TSC:CTC numerator 308",
                            "Max non-turbo ratio 37",
                            "MTC freq bits 0x3c000",
                            "Snapshot mode " + (snapshot ? 1 : 0),
                            "Filter string " + replay.filter);
        }
    }

    private EventSpec planned(String event) {
        options.events = machine.parser().parse(event);
        return new SamplingPlan(options, _ -> {}).groups().getFirst().leader();
    }
}
