package dev.pugmark.machine.identity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.symbols.Kallsyms;
import dev.pugmark.binary.symbols.SymbolTable;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Images;
import dev.pugmark.machine.image.KernelHints;
import dev.pugmark.machine.image.SymbolOptions;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.testkit.Recordings;
import java.io.IOException;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KernelIdentityTest {
    private static final long TEXT = 0xffffffff9a000000L;

    @ParameterizedTest
    @CsvSource({
        "ffffffff9a000000, ffffffff9ae01234, true",
        "ffffffff81000000, ffffffff81e01234, true",
        "ffffffff81000000, ffffffff81e01240, false",
        "ffffffff81000040, ffffffff81e01274, false",
        "c1000000, c1e01234, false"
    })
    void aListFitsOnAnyBootOfTheSameKernel(String text, String end, boolean fits) {
        SymbolTable table = table(text + " T _text\n" + end + " T _etext\nffffffffa0000000 D _edata\n");
        String objection = KernelIdentity.against(table, "_text", TEXT, TEXT + 0xe01234, new long[0], true);
        assertThat(objection == null).as(objection).isEqualTo(fits);
    }

    @Test
    void theCodeThatBootsIsNamedThoughItLiesAfterTheMapping(@TempDir Path folder) throws IOException {
        Path kallsyms = Files.writeString(folder.resolve("kallsyms"), """
                ffffffff9a000000 T _text
                ffffffff9a000100 T do_idle
                ffffffff9a001000 T _etext
                ffffffff9a800000 D some_data
                ffffffff9b000000 T _sinittext
                ffffffff9b000100 T start_kernel
                ffffffff9b001000 T _einittext
                """);
        Path file = new Recordings()
                .mmap(Recordings.KERNEL, -1, TEXT, 0x1000, TEXT, "[kernel.kallsyms]_text")
                .sample(Recordings.KERNEL, 0, TEXT + 0x110, TEXT + 0x1000110, TEXT + 0x800010)
                .writeTo(folder.resolve("perf.data"));
        SymbolOptions symbols = new SymbolOptions(null, null, kallsyms, null, null, null, null, KernelHints.NONE);
        try (OpenRecording recording =
                new OpenRecording(Input.of(file), AnalysisOptions.defaults().with(symbols))) {
            recording.pass().follow();
            Images images = recording.images();
            long init = TEXT + 0x1000110;
            assertThat(images.outsideMappings(Misc.KERNEL, init)
                            .locate(init)
                            .symbol()
                            .name())
                    .isEqualTo("start_kernel");
            assertThat(images.outsideMappings(Misc.KERNEL, TEXT + 0x800010).kind())
                    .isEqualTo(Image.Kind.UNKNOWN);
        }
    }

    private static SymbolTable table(String text) {
        return new Kallsyms(Bytes.copyOf(text.getBytes(UTF_8), ByteOrder.LITTLE_ENDIAN, "kallsyms")).table();
    }
}
