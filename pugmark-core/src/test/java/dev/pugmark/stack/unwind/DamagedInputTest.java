package dev.pugmark.stack.unwind;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Real samples, with their stacks cut or spoiled and their tables damaged. */
class DamagedInputTest {
    private final Random random = new Random(3);
    private final UnwoundStack out = new UnwoundStack();
    private final List<Finding> warnings = new ArrayList<>();

    @ParameterizedTest
    @ValueSource(
            strings = {
                "x86_64-cfi",
                "x86_64-mixed",
                "arm64-cfi-pac",
                "arm64-fp",
                "s390x-sframe-v3",
                "s390x-backchain-packed",
                "ppc64le-backchain"
            })
    void aCutCopyGivesTheInnerFramesAndSaysSo(String name) {
        RecordedSamples recording = new RecordedSamples(name);
        CodeMap code = recording.code(ElfFile::open, warnings::add);
        Unwinder unwinder = new Unwinder(recording.arch, UnwindMethod.all());
        int cut = 0;
        for (RecordedSamples.Sample sample : recording.samples) {
            StackEnd wholeEnd = recording.unwind(unwinder, sample, sample.stackSize(), code, out);
            List<Long> whole = RecordedSamples.addresses(out);
            StackEnd end = recording.unwind(
                    unwinder, sample, Math.min(sample.stackSize(), 8 * random.nextInt(100)), code, out);
            assertThat(RecordedSamples.addresses(out)).isEqualTo(whole.subList(0, out.size()));
            if (out.size() < whole.size() || end != wholeEnd) {
                assertThat(end).as("at %x", out.address(out.size() - 1)).isEqualTo(StackEnd.STACK_COPY_TOO_SHORT);
                cut++;
            }
        }
        assertThat(cut).isGreaterThan(100);
        assertThat(warnings).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"x86_64-cfi", "arm64-fp", "s390x-backchain", "ppc64le-cfi"})
    void aSpoiledStackGivesOnlyAddressesInCode(String name) {
        RecordedSamples recording = new RecordedSamples(name);
        CodeMap code = recording.code(ElfFile::open, warnings::add);
        Unwinder unwinder = new Unwinder(recording.arch, UnwindMethod.all());
        int incomplete = 0;
        for (RecordedSamples.Sample sample : recording.samples) {
            ByteBuffer words = sample.bytes().asBuffer();
            for (int i = 0; i < 30; i++) {
                long other = words.getLong(sample.stackAt() + 8 * random.nextInt(100));
                words.putLong(sample.stackAt() + 8 * random.nextInt(100), i % 3 == 0 ? random.nextLong() : other);
            }
            incomplete += recording.unwind(unwinder, sample, sample.stackSize(), code, out) == StackEnd.ROOT ? 0 : 1;
            assertThat(out.size()).isLessThan(200);
            for (int i = 0; i < out.size(); i++) {
                assertThat(!out.isReturnAddress(i) || code.regionAt(out.address(i) - 1) != null)
                        .isTrue();
            }
        }
        assertThat(incomplete).isGreaterThan(100);
    }

    @ParameterizedTest
    @CsvSource({
        "x86_64-cfi,.eh_frame",
        "x86_64-cfi,.eh_frame_hdr",
        "ppc64le-cfi,.eh_frame",
        "x86_64-sframe-v1,.sframe",
        "arm64-sframe-v2-pac,.sframe",
        "s390x-sframe-v3,.sframe"
    })
    void aDamagedTableEndsStacksAndNothingElse(String name, String section) {
        RecordedSamples recording = new RecordedSamples(name);
        Unwinder unwinder = new Unwinder(recording.arch, UnwindMethod.all());
        Set<StackEnd> ends = EnumSet.noneOf(StackEnd.class);
        for (int round = 0; round < 40; round++) {
            warnings.clear();
            CodeMap code = recording.code(
                    file -> altered(file, section, content -> {
                        for (int i = 0; i < 8; i++) {
                            content.put(random.nextInt(content.limit()), (byte) random.nextInt());
                        }
                    }),
                    warnings::add);
            for (RecordedSamples.Sample sample : recording.samples) {
                ends.add(recording.unwind(unwinder, sample, sample.stackSize(), code, out));
            }
            assertThat(warnings).hasSizeLessThan(2);
        }
        assertThat(ends).contains(StackEnd.ROOT, StackEnd.CORRUPT);
    }

    @Test
    void anUnknownSFrameVersionFallsToTheNextMethodWithOneWarning() {
        RecordedSamples recording = new RecordedSamples("x86_64-sframe-v3");
        CodeMap code =
                recording.code(file -> altered(file, ".sframe", content -> content.put(2, (byte) 9)), warnings::add);
        CodeMap intact = recording.code(ElfFile::open, warnings::add);
        Unwinder unwinder = new Unwinder(recording.arch, UnwindMethod.all());
        for (RecordedSamples.Sample sample : recording.samples) {
            recording.unwind(unwinder, sample, sample.stackSize(), intact, out);
            List<Long> expected = RecordedSamples.addresses(out);
            recording.unwind(unwinder, sample, sample.stackSize(), code, out);
            assertThat(RecordedSamples.addresses(out)).isEqualTo(expected);
        }
        assertThat(Finding.lines(warnings)).singleElement().asString().contains("chains", "SFrame version 9");
    }

    /** Changes the section in the program, and leaves the libraries as they are. */
    private static ElfFile altered(Path file, String sectionName, Consumer<ByteBuffer> change) {
        ElfFile elf = ElfFile.open(file);
        if (!file.endsWith("chains")) {
            return elf;
        }
        Section section = requireNonNull(elf.section(sectionName));
        byte[] bytes = elf.file()
                .slice(0, elf.file().size(), elf.order())
                .toArray(0, elf.file().size());
        change.accept(ByteBuffer.wrap(bytes).slice((int) section.offset(), (int) section.size()));
        return new ElfFile(MappedFile.of(Bytes.copyOf(bytes, elf.order(), file.toString())));
    }
}
