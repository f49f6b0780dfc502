package dev.pugmark.linux.record;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pugmark.api.Recording;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.linux.Crowd;
import dev.pugmark.linux.FakeSysfs;
import dev.pugmark.linux.SimulatedKernel;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.open.Opener;
import dev.pugmark.linux.open.Scope;
import dev.pugmark.linux.open.Target;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.linux.write.Encoder;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.perfdata.RecordReader;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Records on a simulated kernel, for the sizes and the hardware that no machine at hand has. */
class SimulatedRecordingTest {
    @TempDir
    Path folder;

    private final SimulatedKernel kernel = new SimulatedKernel();
    private final RecordOptions options = new RecordOptions();
    private final List<String> remarks = new ArrayList<>();
    private final Recorder recorder = new Recorder(options, remarks::add, kernel);
    private FakeSysfs machine;

    @BeforeEach
    void describe() {
        machine = new FakeSysfs(folder.resolve("sys"))
                .intel()
                .sockets(1, 1)
                .pmu("intel_pt", "type=88 format/pt=config:0")
                .coreSight(1, 2, "trcidr/trcidr0=0x28000ea1 trcidr/trcidr1=0x4100f403 trcidr/trcidr2=0x488");
        options.sysfs = machine.sysfs();
        options.output = folder.resolve("perf.data");
        options.keepBinaries = false;
        options.catchSignals = false;
        options.ringPages = 8;
        options.auxPages = 1;
        options.extensions.clear();
    }

    /** Takes one step at each of the recorder's waits, and then lets every thread end. */
    private Recorder.Result record(String events, Runnable... steps) {
        options.events = events.isEmpty() ? List.of() : machine.parser().parse(events);
        Iterator<Runnable> next = List.of(steps).iterator();
        kernel.onPoll = () -> {
            if (next.hasNext()) {
                next.next().run();
            } else if (options.scope.isAttached()) {
                kernel.events.forEach(event -> event.hasHungUp = event.thread > 0);
            } else {
                recorder.stop();
            }
        };
        return recorder.run();
    }

    private List<SimulatedKernel.SimulatedEvent> tracers() {
        return kernel.open().stream().filter(event -> event.attr.type() >= 88).toList();
    }

    @ParameterizedTest
    @CsvSource({"no, 3", "fp, 3", "lbr, 3", "dwarf, 0", "auto, 0"})
    void precisionIsNotTheDefaultWhereAStackIsCopied(String callGraph, int precision) {
        options.callGraph = CallGraph.parse(callGraph);
        EventSpec planned =
                new SamplingPlan(options, _ -> {}).groups().getFirst().leader();
        assertThat(new Opener(kernel, _ -> {})
                        .open(planned, Target.CALLER, null)
                        .event()
                        .attr()
                        .get(AttrField.PRECISE_IP))
                .isEqualTo(precision);
    }

    /** The pipe is what top reads; the stack copies are those of profile; the addresses those of mem record. */
    @ParameterizedTest
    @CsvSource({
        "true, 2000, no, cycles",
        "true, 40, no, 'cycles,instructions'",
        "false, 40, auto, 'cycles,instructions'",
        "false, 0, no, cpu/mem-loads/P"
    })
    void everySampleOfManyThreadsOn256CpusReachesItsEvent(boolean piped, int threads, String callGraph, String events)
            throws IOException {
        machine.sockets(2, 64);
        options.callGraph = CallGraph.parse(callGraph);
        List<String> planted = new ArrayList<>();
        try (Crowd crowd = new Crowd(threads);
                FileChannel pipe =
                        FileChannel.open(folder.resolve("pipe"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            options.scope = threads > 0
                    ? crowd.scope()
                    : new Scope(List.of(), List.of(), options.sysfs.topology().online(), true);
            options.stream = piped ? pipe : null;
            record(
                    events,
                    () -> {
                        List<SimulatedKernel.SimulatedEvent> open = kernel.open();
                        assertThat(open.size()).isEqualTo(256 * Math.max(1, threads) * options.events.size());
                        // Rings must be waited for beyond the end of the thread that owns them.
                        open.stream().limit(256).forEach(event -> event.hasHungUp = threads > 0);
                    },
                    () -> {
                        List<SimulatedKernel.SimulatedEvent> open = kernel.open();
                        for (int i = open.size() - 1; i >= 0; i -= 1 + open.size() / 500) {
                            SimulatedKernel.SimulatedEvent event = open.get(i);
                            Encoder sample = event.sample(i, 1, 1, 1000L + planted.size());
                            // With a stack copy: an empty chain, no registers and no bytes.
                            event.write(sample.zeros(callGraph.equals("auto") ? 24 : 0)
                                    .endRecord(0));
                            planted.add(events.split(",", -1)[i * options.events.size() / open.size()] + " " + i);
                        }
                    });
        }
        assertThat(kernel.mostPolled).isEqualTo(257);
        try (Recording recording = Recording.open(piped ? folder.resolve("pipe") : options.output)) {
            assertThat(recording.samples().map(sample -> sample.event() + " " + sample.ip()))
                    .isNotEmpty()
                    .isEqualTo(planted);
            assertThat(recording.events()).containsExactly(events.split(",", -1));
        }
        if (piped && threads < 100) {
            for (String perf : List.of(Prerequisites.tool("perf"), Prerequisites.newPerf())) {
                assertThat(Run.in(folder, "sh", "-c", perf + " script -i - -F event,ip <pipe")
                                .succeeded()
                                .lines())
                        .map(line -> line.strip().split(":\\s+", -1))
                        .map(fields -> fields[0] + " " + Long.parseLong(fields[1], 16))
                        .isEqualTo(planted);
            }
        }
    }

    @Test
    void tooManyDescriptorsAreRefusedBeforeAnyIsOpened() {
        machine.sockets(2, 64);
        kernel.mostDescriptors = 4096;
        try (Crowd crowd = new Crowd(16)) {
            options.scope = crowd.scope();
            assertThatThrownBy(() -> record("cycles"))
                    .hasMessageContainingAll("which makes 4096", "(-a)", "prlimit --nofile=");
        }
        assertThat(kernel.events).isEmpty();
    }

    @Test
    void everyThreadsTraceGoesOnAfterTheAreaWasFull() {
        try (Crowd crowd = new Crowd(3)) {
            options.scope = crowd.scope();
            Recorder.Result result = record(
                    "intel_pt//u",
                    () -> {
                        tracers().forEach(event -> event.trace(new byte[5000]));
                        assertThat(tracers()).hasSize(6).noneMatch(event -> event.isOn);
                    },
                    () -> tracers().forEach(event -> event.trace(new byte[8])));
            assertThat(result.traceBytes()).isEqualTo(2 * 4096 + 6 * 8);
        }
    }

    @Test
    void aTraceThatADriverStoppedEarlyGoesOnButOneThatIsDelayedDoesNotStart() {
        Runnable truncate = () -> {
            SimulatedKernel.SimulatedEvent last = tracers().getLast();
            last.isOn = false;
            last.write(new Encoder()
                    .beginRecord(RecordType.AUX, 0)
                    .u64(0)
                    .u64(0)
                    .u64(1)
                    .endRecord(32));
        };
        try (Crowd crowd = new Crowd(2)) {
            options.scope = crowd.scope();
            record("cs_etm//u", truncate, () -> assertThat(tracers()).allMatch(event -> event.isOn));
            options.delayMillis = -1;
            record("cs_etm//u", truncate, () -> assertThat(tracers()).noneMatch(event -> event.isOn));
        }
    }

    /** The hardware hands over what it holds only when its event stops. */
    @ParameterizedTest
    @ValueSource(strings = {"intel_pt//u", "cs_etm//u"})
    void aSnapshotStopsEveryThreadAndStartsEachAgain(String events) {
        options.snapshot = true;
        try (Crowd crowd = new Crowd(3)) {
            options.scope = crowd.scope();
            Set<Long> flushed = new HashSet<>();
            kernel.onDisable = event -> {
                if (event.attr.type() >= 88 && flushed.add(event.id)) {
                    event.isOn = true;
                    event.trace(new byte[16]);
                    event.isOn = false;
                }
            };
            record(events, recorder::snapshot, () -> {
                assertThat(flushed).hasSize(6);
                assertThat(tracers()).allMatch(event -> event.isOn);
            });
        }
        assertThat(pieces()).startsWith("48 at 0");
    }

    /** CoreSight's head counts on, and its AUX records name bytes by that count. */
    @Test
    void aCoreSightSnapshotHoldsTheNewestBytesOnceAtTheirOwnOffset() {
        options.snapshot = true;
        try (Crowd crowd = new Crowd(1)) {
            options.scope = crowd.scope();
            record(
                    "cs_etm//u",
                    () -> {
                        tracers().getFirst().trace(new byte[10_000]);
                        recorder.snapshot();
                    },
                    () -> tracers().getFirst().trace(new byte[160]));
        }
        assertThat(pieces()).containsExactly("4096 at 5904", "160 at 10000");
    }

    private List<String> pieces() {
        List<String> pieces = new ArrayList<>();
        try (PerfData data = PerfData.open(options.output)) {
            for (RecordReader reader = data.inFileOrder(); reader.next(); ) {
                if (reader.record().type == RecordType.AUXTRACE) {
                    Bytes record = reader.record().content();
                    pieces.add(record.i64(8) + " at " + record.i64(16));
                }
            }
        }
        return pieces;
    }

    /** perf_event_text_poke reaches the events of the current task and those of its CPU. */
    @ParameterizedTest
    @CsvSource({"true, false", "true, true", "false, false"})
    void aPokeByAnotherTaskIsRecordedOnceOrItsLossIsAnnounced(boolean allowed, boolean perThread) {
        kernel.placeRefusal = event -> event.thread == Target.ANY && !allowed ? Errno.EACCES : 0;
        options.perThread = perThread;
        try (Crowd crowd = new Crowd(2)) {
            options.scope = crowd.scope();
            int own = crowd.ids().getFirst();
            record("intel_pt//k", () -> {
                assertThat(listeners(own)).isEqualTo(1);
                assertThat(listeners(own + 1_000_000)).isEqualTo(allowed ? 1 : 0);
            });
        }
        assertThat(remarks.stream().anyMatch(remark -> remark.contains("other tasks")))
                .isEqualTo(!allowed);
    }

    private long listeners(int poker) {
        return kernel.open().stream()
                .filter(event ->
                        event.isOn && event.attr.is(AttrField.TEXT_POKE) && (event.cpu == 1 || event.cpu == Target.ANY))
                .filter(event -> event.thread == poker || event.thread == Target.ANY)
                .count();
    }
}
