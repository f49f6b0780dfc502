package dev.pugmark.export;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.analysis.profile.Breakdown;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.api.Recording;
import dev.pugmark.api.Sample;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Segment;
import dev.pugmark.export.text.report.Hottest;
import dev.pugmark.machine.image.SymbolOptions;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.Pipeline;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.SampleConsumer;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.testkit.EtmPackets;
import dev.pugmark.testkit.EtmRecordings;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import dev.pugmark.trace.samples.Itrace;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What simpleperf, hiperf and perf on real hardware write, and our recorder does not. */
class OtherRecordersTest {
    private static final int ELF = 2;
    private static final int PID = 7;
    private static final long CODE = 0x7000_0000L;
    private static final long KERNEL = 0xffffffc0_1000_0000L;

    private record Stored(long start, int size, String name) {}

    @TempDir
    Path folder;

    private Recordings recording = new Recordings();

    @Test
    void tracingDataMayLieInsideItsRecord() {
        byte[] data = ByteBuffer.allocate(512)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put("\027\010Dtracing0.5\0\0\010".getBytes(UTF_8))
                .putInt(4096)
                .put(text("header_page"))
                .putLong(0)
                .put(text("header_event"))
                .putLong(0)
                .putInt(0)
                .putInt(1)
                .put(text("sched"))
                .putInt(1)
                .putLong(26)
                .put("name: nap\nID: 0\nformat:\n\n\n".getBytes(UTF_8))
                .array();
        recording
                .withType(2)
                .record(RecordType.TRACING_DATA, 0, data.length, data)
                .sample(Recordings.USER, PID, CODE);
        assertThat(read().getFirst().event()).isEqualTo("sched:nap");
    }

    @ParameterizedTest
    @ValueSource(ints = {Recordings.USER, Recordings.KERNEL})
    void aStackThatTheRecorderUnwoundIsNeitherCutNorComplete(int mode) {
        recording
                .withFields(SampleType.REGS_USER | SampleType.STACK_USER, 0, 0xff)
                .sample(mode, PID, PID, CODE, new long[] {Recordings.USER_MARKER, CODE, CODE + 64}, 0L, 0L);
        try (Pipeline<Integer> pipeline = new OpenRecording(Input.of(write()), AnalysisOptions.defaults())
                .pass()
                .start(Depth::new)) {
            assertThat(pipeline.next()).isEqualTo(2);
            assertThat(pipeline.summary().judgedStacks()).isZero();
        }
    }

    @Test
    void simpleperfStoresCallsAndNamesJitMethodsByAddress() {
        simpleperfFile(
                "perf.data_jit_app_cache:64-900",
                ELF,
                0,
                0L,
                new Stored(CODE, 32, "Cat.purr"),
                new Stored(CODE + 32, 32, "Cat.nap"));
        recording
                .sideBand(
                        RecordType.MMAP2,
                        Misc.USER,
                        PID,
                        PID,
                        PID,
                        PID,
                        CODE,
                        64L,
                        64L,
                        new long[3],
                        0x4000,
                        0,
                        "perf.data_jit_app_cache:64-900")
                .sample(Recordings.USER, PID, CODE + 4, CODE + 32);
        assertThat(names()).containsExactly("Cat.purr", "Cat.nap");
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void hiperfNamesBinariesUnderEitherNumberAndLabelsWithoutSizes(int type) {
        recording
                .withFeature(
                        Feature.HIPERF_SYMBOLS,
                        2,
                        hiperfFile(
                                "/lib/a.so",
                                type,
                                0x2100,
                                0x1100,
                                new Stored(0x2200, 16, "sized"),
                                new Stored(0x2300, 0, "label")),
                        hiperfFile("[kernel.kallsyms]", 0, -1, 0, new Stored(KERNEL, 0, "schedule")))
                .mmap(Recordings.KERNEL, 0, -1, 0, 0, "[kernel.kallsyms]")
                .mmap(Recordings.USER, PID, CODE, 0x10000, 0x1000, "/lib/a.so")
                .sample(
                        Recordings.KERNEL,
                        PID,
                        KERNEL + 0x2000,
                        Recordings.USER_MARKER,
                        CODE + 0x204,
                        CODE + 0x340,
                        CODE + 0x8000);
        assertThat(names()).containsExactly("schedule", "sized", "label", "?");
    }

    @Test
    void theBranchCallsOfAPreciseSampleLeadToItsOwnAddress() {
        long[] interrupted = {Recordings.KERNEL_MARKER, KERNEL, Recordings.USER_MARKER, CODE + 0x900};
        recording
                .withFields(SampleType.BRANCH_STACK, SampleType.BRANCH_CALL_STACK, 0)
                .sample(
                        Misc.USER | Misc.EXACT_IP,
                        PID,
                        PID,
                        CODE + 0x104,
                        interrupted,
                        1L,
                        CODE + 0x500,
                        CODE + 0x100,
                        0L);
        assertThat(read().getFirst().frames())
                .map(frame -> frame.address() - CODE)
                .containsExactly(0x104L, 0x500L);
    }

    @Test
    void hiperfStoresAModulesSymbolsWithTheKernels() {
        recording
                .withFeature(
                        Feature.HIPERF_SYMBOLS,
                        1,
                        hiperfFile("[kernel.kallsyms]", 0, -1, 0, new Stored(0xbf000100L, 0, "in_module")))
                .mmap(Recordings.KERNEL, 0, 0xbf000000L, 0x1000, 0, "driver")
                .mmap(Recordings.KERNEL, 0, 0xbf001000L, 0x1000, 0, "other")
                .sample(Recordings.KERNEL, PID, 0xbf000180L, 0xbf001180L);
        assertThat(names()).containsExactly("in_module", "?");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPerfMapThatSimpleperfStoredNeedsNoMapping(boolean isMapped) {
        simpleperfFile("perf-" + PID + ".map", 4, 0, null, new Stored(CODE + 64, 32, "jitted"));
        recording.exec(PID, "node");
        if (isMapped) {
            recording.mmap(Recordings.USER, PID, CODE, 0x1000, 0, "//anon");
        }
        recording.sample(Recordings.USER, PID, CODE + 70);
        assertThat(names()).containsExactly("jitted");
    }

    @Test
    void earlySimpleperfMarksDataAsCode() {
        simpleperfFile("/boot.oat", ELF, 0x3000, null, new Stored(0x3100, 32, "Object.wait"));
        recording
                .mmap(Recordings.USER, PID, CODE, 0x3000, 0, "/boot.oat")
                .mmap(Recordings.USER, PID, CODE + 0x3000, 0x1000, 0x3000, "/boot.oat")
                .sample(Recordings.USER, PID, CODE + 0x3110);
        assertThat(names()).containsExactly("Object.wait");
    }

    @ParameterizedTest
    @ValueSource(strings = {"data/app/base.apk", "base.apk"})
    void aLibraryIsFoundInsideItsApk(String place) throws IOException {
        Path library = library();
        Files.createDirectories(folder.resolve("data/app"));
        try (ZipOutputStream apk = new ZipOutputStream(Files.newOutputStream(folder.resolve(place)))) {
            apk.putNextEntry(new ZipEntry("lib/x/libgame.so"));
            Files.copy(library, apk);
        }
        sampleIn(library, "/data/app/base.apk!/lib/x/libgame.so");
        assertThat(names()).containsExactly("play");
        Files.writeString(folder.resolve(place), "not a zip");
        assertThat(names()).containsExactly("?");
    }

    @Test
    void storedSymbolsNameWhatAStrippedFileDoesNot() throws IOException {
        Path library = library("-s");
        simpleperfFile(
                "/lib/built.so", ELF, 0, 0L, new Stored(ElfFile.open(library).entry(), 4, "play"));
        sampleIn(library, "/lib/built.so");
        assertThat(names()).containsExactly("play");
    }

    @Test
    void aTraceIsDecodedThroughAModulesFile() throws IOException {
        Files.writeString(folder.resolve("driver.s"), """
                .globl entry, helper
                .type entry, %function
                .type helper, %function
                entry: bl _mcount
                    bl helper
                    brk 0
                .size entry, 12
                helper: nop
                    bl printk
                .size helper, 8
                """);
        Run.in(folder, Prerequisites.tool("aarch64-linux-gnu-gcc"), "-c", "driver.s", "-o", "driver.ko")
                .succeeded();
        EtmRecordings traced = new EtmRecordings(1, 1, 0, 0, false);
        recording = traced.records;
        simpleperfFile("/vendor/driver.ko", 1, 0, 0x1000L);
        recording.mmap(Recordings.KERNEL, -1, KERNEL, 0x3000, 0, "/vendor/driver.ko");
        traced.trace(
                0,
                EtmRecordings.RAW,
                new EtmPackets()
                        .sync(0)
                        .traceOn()
                        .address(KERNEL + 0x1000, new EtmPackets.Context(1, 0, 0))
                        .atoms("EE")
                        .toBytes());
        AnalysisOptions options =
                AnalysisOptions.defaults().with(SymbolOptions.under(folder)).with(Itrace.parse("i1i"));
        Profile profile = Profile.of(new OpenRecording(Input.of(write()), options).pass(), Breakdown.STACKS);
        assertThat(profile.samples()).isEqualTo(4);
        assertThat(Hottest.of(profile, 0, 0, _ -> 3))
                .containsPattern("50.00%.*entry")
                .containsPattern("50.00%.*helper");
    }

    /** Its entry point is a function that only the full symbol table names. */
    private Path library(String... flags) throws IOException {
        Files.writeString(folder.resolve("game.c"), "int play(int n) { return n + 1; }");
        List<String> command = new ArrayList<>(List.of(
                Prerequisites.tool("gcc"),
                "-shared",
                "-nostdlib",
                "-fvisibility=hidden",
                "-Wl,-e,play",
                "game.c",
                "-o",
                "built.so"));
        command.addAll(List.of(flags));
        Run.in(folder, command.toArray()).succeeded();
        return folder.resolve("built.so");
    }

    private void sampleIn(Path library, String path) {
        ElfFile elf = ElfFile.open(library);
        Segment code = elf.codeSegments().getFirst();
        recording
                .mmap(Recordings.USER, PID, CODE + code.address(), 0x1000, code.offset(), path)
                .sample(Recordings.USER, PID, CODE + elf.entry());
    }

    /** {@code textOffset} is absent in early files. */
    private void simpleperfFile(String path, int type, long textAddress, @Nullable Long textOffset, Stored... symbols) {
        ByteBuffer file = ByteBuffer.allocate(512).order(ByteOrder.LITTLE_ENDIAN);
        file.put(text(path)).putInt(type).putLong(textAddress).putInt(symbols.length);
        for (Stored symbol : symbols) {
            file.putLong(symbol.start).putInt(symbol.size).put(text(symbol.name));
        }
        if (textOffset != null) {
            file.putLong(textOffset);
        }
        recording.withFeature(Feature.SIMPLEPERF_FILE, file.position(), Arrays.copyOf(file.array(), file.position()));
    }

    private static Object[] hiperfFile(String path, int type, long textAddress, long textOffset, Stored... symbols) {
        Object[] table = Arrays.stream(symbols)
                .map(symbol -> new Object[] {symbol.start, symbol.size, sized(symbol.name)})
                .toArray();
        return new Object[] {sized(path), type, textAddress, textOffset, sized(""), symbols.length, table};
    }

    private static Object[] sized(String text) {
        return new Object[] {text(text).length, text(text)};
    }

    private static byte[] text(String text) {
        return (text + "\0").getBytes(UTF_8);
    }

    private Path write() {
        return recording.writeTo(folder.resolve("perf.data"));
    }

    private List<Sample> read() {
        try (Recording opened = Recording.open(write(), folder)) {
            return opened.samples().toList();
        }
    }

    private List<String> names() {
        return read().getFirst().frames().stream()
                .map(frame -> frame.function().orElse("?"))
                .toList();
    }

    private static final class Depth implements SampleConsumer<Integer> {
        private int depth;

        @Override
        public void accept(ResolvedSample sample) {
            depth = sample.stack().size();
        }

        @Override
        public Integer finishBatch() {
            return depth;
        }
    }
}
