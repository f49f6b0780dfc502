package dev.pugmark.cli.live;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.perfdata.RawRecord;
import dev.pugmark.recording.perfdata.RecordReader;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code record --call-graph auto} and {@code fp,defer}, read by us and by perf. */
class CallGraphTest {
    private static final String RECORD = "pugmark record -N -e cpu-clock ";

    @TempDir
    Path folder;

    private Sandbox sandbox;

    @BeforeEach
    void setUp() {
        Prerequisites.require(System.getProperty("os.arch").equals("amd64"), "this is not an x86-64 machine");
        sandbox = new Sandbox(folder);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "-z -e faults/call-graph=fp/",
                "-e '{task-clock,faults}:S' --switch-events -d --code-page-size",
                "-o - >perf.data"
            })
    void autoGivesWholeStacksWithoutFramePointers(String flags) {
        buildWithoutFramePointers();
        sandbox.sh(RECORD + "--call-graph auto " + flags + " ./program").succeeded();
        List<String> ours = ourStacks();
        for (String chain : List.of(
                "spin plugin_entry call_plugin main",
                "spin in_child main",
                "spin realigned main",
                "spin" + " deep".repeat(31) + " main")) {
            assertThat(ours).anyMatch(stack -> stack.startsWith(chain) && stack.endsWith(" _start"));
        }
        // perf 6.1 subtracts one thread's counts from another's, and so sometimes finds samples that are none.
        for (String perf : flags.contains(":S") ? List.of(Prerequisites.newPerf()) : Sandbox.bothPerfs()) {
            Run run = Run.in(folder, perf, "script", "-i", "perf.data", "--no-inline", "-F", "ip,sym");
            assertThat(run.err()).doesNotContain("out of order");
            assertThat(inOwnCode(stacks(run))).isNotEmpty().isEqualTo(inOwnCode(ours));
        }
    }

    /** quipper rejects a file with a sample that is longer than its attr says, and Hotspot warns of each. */
    @Test
    void samplesEndWhereTheirAttrSaysAndTheirSpanIsInTheHeader() {
        buildWithoutFramePointers();
        sandbox.sh(RECORD + "--call-graph auto -z -d ./program").succeeded();
        SampleReader fields = new SampleReader();
        LongSummaryStatistics times = new LongSummaryStatistics();
        try (PerfData data = PerfData.open(folder.resolve("perf.data"))) {
            for (RecordReader reader = data.inFileOrder(); reader.next(); ) {
                RawRecord record = reader.record();
                if (record.type == RecordType.SAMPLE) {
                    Event event = data.header().events().of(record.bytes, record.at, record.type, record.size);
                    fields.read(record.bytes, record.at, requireNonNull(event).layout());
                    assertThat(fields.fieldsEnd()).isEqualTo(fields.recordEnd());
                    times.accept(fields.time);
                }
            }
            List<Long> span = data.header().features().read(Feature.SAMPLE_TIME, in -> List.of(in.i64(), in.i64()));
            assertThat(span).containsExactly(times.getMin(), times.getMax());
        }
        for (String perf : Sandbox.bothPerfs()) {
            Run half = Run.in(folder, perf, "script", "-i", "perf.data", "--time", "50%/1", "-F", "time");
            assertThat(half.succeeded().out().lines().count()).isBetween(1L, times.getCount() - 1);
        }
    }

    @Test
    void autoIsTwentyTimesSmallerAndLosesNothing() throws IOException {
        buildWithoutFramePointers();
        long copies = Sandbox.samplesWritten(sandbox.sh(RECORD + "-F 1000 --call-graph dwarf -o dwarf.data ./program"));
        Run auto = sandbox.sh(RECORD + "-F 1000 --call-graph auto ./program");
        long chains = Sandbox.samplesWritten(auto);
        assertThat(auto.err()).doesNotContain("lost");
        assertThat(ourStacks()).hasSize((int) chains);
        assertThat(Files.size(folder.resolve("dwarf.data")) / copies)
                .isGreaterThan(20 * Files.size(folder.resolve("perf.data")) / chains);
    }

    /** Handlers, and the instructions that they interrupt, are not return addresses. */
    @Test
    void autoKeepsSignalFramesAndMethods() throws IOException {
        Path sources = Prerequisites.corpus("unwind/src");
        gcc("-O2", "-w", "-pthread", "-o", "program", sources.resolve("chains.c"), sources.resolve("libchains.c"));
        sandbox.sh(RECORD + "--call-graph auto ./program 3000000").succeeded();
        List<String> legal = Files.readAllLines(Prerequisites.corpus("unwind/legal.folded"));
        Set<String> names = Set.copyOf(List.of(String.join(";", legal).split(";", -1)));
        assertThat(ourStacks().stream()
                        .map(stack -> List.of(stack.split(" ", -1)).reversed().stream()
                                .filter(names::contains)
                                .collect(Collectors.joining(";")))
                        .filter(stack -> !stack.isEmpty())
                        .distinct())
                .isSubsetOf(legal)
                .anyMatch(stack -> stack.contains("on_fault"));
        assertThat(script("ip,unwind").out()).contains("[sample]", "[cfi]", "[signal]", "# end: root");
    }

    @Test
    void autoSaysWhyAStackIsCutAfterTheBinaryIsGone() throws IOException {
        buildWithoutFramePointers();
        sandbox.sh(RECORD + "--call-graph auto,1024 ./program").succeeded();
        Files.delete(folder.resolve("program"));
        assertThat(script("ip,unwind").err())
                .containsPattern("stack copy too short: .*/program")
                .doesNotContain("binary missing");
    }

    /** The stripped copy of the C library has no name for the function that calls {@code main}. */
    @Test
    void autoGoesOnWithTheKernelsChainToTheRoot() throws IOException {
        Path source = Prerequisites.root().resolve("pugmark-core/src/test/resources/unwind/workload.c");
        gcc("-DPLUGIN", "-shared", "-fPIC", "-o", "plugin.so", source);
        gcc("-O1", "-fno-omit-frame-pointer", "-o", "program", source);
        Path libc = Prerequisites.installed("/lib/x86_64-linux-gnu/libc.so.6", "libc6");
        Run.in(folder, "objcopy", "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink", libc, "libc.so.6")
                .succeeded();
        sandbox.sh(RECORD + "--call-graph auto,1024 env LD_LIBRARY_PATH=. ./program")
                .succeeded();
        assertThat(stacks(script("ip,sym,unwind")))
                .filteredOn(stack -> stack.startsWith("spin [sample] deep"))
                .isNotEmpty()
                .allMatch(stack ->
                        stack.matches("spin \\[sample]( deep \\[\\w+]){31} main \\[kernel] \\[unknown] \\[kernel]"
                                + " __libc_start_main\\S* \\[inferred] _start \\[inferred] end: root"));
    }

    @Test
    void aKilledRecorderLeavesWhatItHadUnwound() {
        buildWithoutFramePointers();
        sandbox.sh("\"$@\" record -N --call-graph auto sh -c './program; sleep 2; kill -9 $PPID' & wait");
        assertThat(ourStacks()).anyMatch(stack -> stack.startsWith("spin" + " deep".repeat(31) + " main"));
        assertThat(script("ip,unwind").out()).contains("# end: root");
    }

    @Test
    void deferredUserFramesCompleteALongSystemCall() {
        recordLongCall();
        Run newer = Run.in(folder, Prerequisites.newPerf(), "script", "-i", "perf.data", "-F", "ip,sym");
        List<String> inCall = ourStacks().stream()
                .filter(stack -> stack.contains("sys_getrandom") && stack.contains("inner"))
                .toList();
        assertThat(inCall).hasSizeGreaterThan(50).allMatch(stack -> stack.contains(" inner outer main"));
        assertThat(stacks(newer))
                .filteredOn(stack -> stack.contains("sys_getrandom") && stack.contains(" inner outer main"))
                .hasSameSizeAs(inCall);
    }

    @Test
    void deferredUserFramesThatNeverComeAreReported() throws IOException {
        recordLongCall();
        Path file = folder.resolve("perf.data");
        long cut = 0;
        // The pipe is cut before the last record with user frames that the long call waits for.
        try (PerfData data = PerfData.open(file)) {
            int waiting = 0;
            for (RecordReader reader = data.inFileOrder(); waiting < 30 && reader.next(); ) {
                int type = reader.record().type;
                waiting = type == RecordType.CALLCHAIN_DEFERRED ? 0 : waiting + (type == RecordType.SAMPLE ? 1 : 0);
                cut = reader.record().offset();
            }
        }
        Files.write(file, Arrays.copyOf(Files.readAllBytes(file), (int) cut));
        Run run = script("ip,unwind");
        assertThat(run.out()).contains("# end: user frames missing");
        assertThat(run.err()).containsPattern("user frames missing: .*without defer");
    }

    private void recordLongCall() {
        Sandbox.requirePrivileges();
        gcc("-O0", "-o", "program", Prerequisites.root().resolve("pugmark-cli/src/test/resources/long-call.c"));
        Run record = sandbox.sh(RECORD + "--call-graph fp,defer -o - ./program >perf.data")
                .succeeded();
        Assumptions.assumeFalse(record.err().contains("cannot defer"), record.err());
    }

    private void buildWithoutFramePointers() {
        Path source = Prerequisites.root().resolve("pugmark-core/src/test/resources/unwind/workload.c");
        gcc("-O2", "-DPLUGIN", "-shared", "-fPIC", "-o", "plugin.so", source);
        gcc("-O2", "-fomit-frame-pointer", "-o", "program", source);
    }

    private void gcc(Object... args) {
        Run.in(
                        folder,
                        Stream.concat(Stream.of(Prerequisites.tool("gcc")), Stream.of(args))
                                .toArray())
                .succeeded();
    }

    private Run script(String fields) {
        return Pugmark.run("script", "-i", folder.resolve("perf.data"), "--no-inline", "-F", fields)
                .succeeded();
    }

    private List<String> ourStacks() {
        return stacks(script("ip,sym"));
    }

    /** Tools choose differently among the names of one function of the kernel or the C library. */
    private static List<String> inOwnCode(List<String> stacks) {
        return stacks.stream()
                .filter(stack -> stack.startsWith("spin "))
                .map(stack -> stack.replaceAll("__libc\\S+", "libc"))
                .toList();
    }

    /** For each sample, what follows the first word of each of its lines. */
    static List<String> stacks(Run script) {
        return Stream.of(script.succeeded().out().split("\n\n", -1))
                .filter(sample -> !sample.isBlank())
                .map(sample -> sample.strip()
                        .lines()
                        .map(line -> line.strip().replaceFirst("\\S+ ?", ""))
                        .collect(Collectors.joining(" ")))
                .toList();
    }
}
