package dev.pugmark.pass;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.api.Recording;
import dev.pugmark.api.Sample;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Samples whose registers and stack are from some instructions after their address, as with PEBS and IBS. */
class PreciseSamplesTest {
    private static final long BP_SP_IP = 0b111 << 6;
    private static final long BASE = 0x400000;

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Step(long framePointer, long stackPointer, long ip, long[] openCalls, long[] stack) {}

    @TempDir
    Path folder;

    private final List<Step> steps = new ArrayList<>();
    private final TreeMap<Long, String> functions = new TreeMap<>();

    @ParameterizedTest
    @CsvSource({
        "-fomit-frame-pointer, 0, false, 100, 0",
        "-fomit-frame-pointer, 1, false, 100, 0",
        "-fno-omit-frame-pointer, 1, false, 100, 0",
        // Nearly every function here is shorter than these lags, and a level of recursion leaves no trace.
        "-fomit-frame-pointer, 5, false, 75, 18",
        "-fno-omit-frame-pointer, 5, false, 80, 15",
        "-fomit-frame-pointer, 5, true, 75, 18",
        "-fomit-frame-pointer, 30, true, 30, 15"
    })
    void stacksAreThoseOfTheSampledAddress(String flag, int lag, boolean hasChain, int percentRight, int percentWrong)
            throws IOException {
        run(flag);
        Recordings recording = recording();
        List<List<String>> truths = new ArrayList<>();
        for (int i = 0; i + lag < steps.size(); i++) {
            Step sampled = steps.get(i);
            Step late = steps.get(i + lag);
            if (!trueStack(sampled).getFirst().equals("main")) {
                long[] chain = hasChain ? new long[] {Recordings.USER_MARKER, late.ip} : new long[0];
                add(recording, Misc.USER | Misc.EXACT_IP, sampled.ip, chain, late);
                truths.add(trueStack(sampled));
            }
        }
        List<Sample> samples = read(recording);
        assertThat(samples.size()).isEqualTo(truths.size()).isGreaterThan(200);
        int right = 0;
        List<String> wrong = new ArrayList<>();
        for (int i = 0; i < samples.size(); i++) {
            List<String> names = samples.get(i).frames().stream()
                    .map(frame -> frame.function().orElse("?"))
                    .toList();
            if (samples.get(i).whyIncomplete().isPresent()) {
                assertThat(samples.get(i).whyIncomplete()).hasValue("registers taken too late");
                assertThat(names).containsExactly(truths.get(i).getFirst());
            } else if (names.subList(0, names.indexOf("main") + 1).equals(truths.get(i))) {
                right++;
            } else {
                wrong.add(names + " for " + truths.get(i));
            }
        }
        assertThat(100 * right).as("right, of %d", truths.size()).isGreaterThanOrEqualTo(percentRight * truths.size());
        assertThat(wrong).hasSizeLessThanOrEqualTo(percentWrong * truths.size() / 100);
    }

    @Test
    void theFirstInstructionOfAProcessHasNoCaller() throws IOException {
        run("-fomit-frame-pointer");
        long entry = ElfFile.open(folder.resolve("stepped")).entry();
        Recordings recording = recording();
        add(recording, Misc.USER, entry, new long[0], new Step(0, 0x7ffd0000, entry, new long[0], new long[] {
            1, 0x7ffd1000
        }));
        assertThat(read(recording).getFirst().whyIncomplete()).isEmpty();
    }

    private void run(String flag) throws IOException {
        Prerequisites.require(System.getProperty("os.arch").equals("amd64"), "this is not an x86-64 machine");
        try (InputStream source = requireNonNull(getClass().getResourceAsStream("stepped.c"))) {
            Files.copy(source, folder.resolve("stepped.c"));
        }
        Run.in(folder, Prerequisites.tool("gcc"), "-O2", "-static", flag, "stepped.c", "-o", "stepped")
                .succeeded();
        Run.in(folder, folder.resolve("stepped"), "steps").succeeded();
        for (String line : Run.in(folder, Prerequisites.tool("nm"), "--defined-only", "stepped")
                .lines()) {
            functions.put(Long.parseLong(line.substring(0, 16), 16), line.substring(19));
        }
        LongBuffer words = ByteBuffer.wrap(Files.readAllBytes(folder.resolve("steps")))
                .order(ByteOrder.LITTLE_ENDIAN)
                .asLongBuffer();
        while (words.hasRemaining()) {
            Step step = new Step(
                    words.get(), words.get(), words.get(), new long[(int) words.get()], new long[(int) words.get()]);
            words.get(step.openCalls).get(step.stack);
            steps.add(step);
        }
    }

    private List<String> trueStack(Step step) {
        List<String> names = new ArrayList<>(List.of("main"));
        for (long address : step.openCalls) {
            names.add(functions.floorEntry(address - 1).getValue());
        }
        names.add(functions.floorEntry(step.ip).getValue());
        return names.reversed();
    }

    private Recordings recording() {
        return new Recordings()
                .withFields(SampleType.REGS_USER | SampleType.STACK_USER, 0, BP_SP_IP)
                .withFeature(Feature.ARCH, 8, "x86_64")
                .mmap(Recordings.USER, 1, BASE, 1 << 20, 0, "/stepped");
    }

    private static void add(Recordings recording, int misc, long ip, long[] chain, Step state) {
        long size = 8L * state.stack.length;
        recording.sample(
                misc, 1, 1, ip, chain, 2L, state.framePointer, state.stackPointer, ip, size, state.stack, size);
    }

    private List<Sample> read(Recordings recording) {
        try (Recording opened = Recording.open(recording.writeTo(folder.resolve("perf.data")), folder)) {
            return opened.samples().toList();
        }
    }
}
