package dev.pugmark.binary.symbols;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.MappedFile;
import java.nio.ByteOrder;
import java.util.List;
import org.junit.jupiter.api.Test;

class KallsymsTest {
    private static final String CLEAN = """
            ffffffff81000000 T _text
            ffffffff81000100 t schedule
            ffffffffc0001000 t ext4_read\t[ext4]
            ffffffffc0002000 d ext4_table\t[ext4]
            """;

    @Test
    void readsAsPeopleSaveIt() {
        for (byte[] saved : List.of(
                CLEAN.getBytes(UTF_8),
                CLEAN.indent(4).getBytes(UTF_8),
                CLEAN.replaceAll("(?m)^", "> ").getBytes(UTF_8),
                CLEAN.replaceAll("(?m)^", "0x").getBytes(UTF_8),
                CLEAN.replace(' ', '\t').getBytes(UTF_8),
                CLEAN.replace(' ', '\u00a0').getBytes(UTF_8),
                CLEAN.replace(" ", "   ").replace("\n", "  \r\n").getBytes(UTF_8),
                CLEAN.replace('\n', '\r').strip().getBytes(UTF_8),
                ("$ sudo cat /proc/kallsyms\n\n" + CLEAN).getBytes(UTF_8),
                ("\ufeff" + CLEAN).getBytes(UTF_8),
                ("\ufeff" + CLEAN).getBytes(UTF_16LE),
                CLEAN.getBytes(UTF_16))) {
            Kallsyms read = new Kallsyms(Bytes.copyOf(saved, ByteOrder.LITTLE_ENDIAN, "kallsyms"));
            assertThat(read.table().addressOf("_text")).hasValue(0xffffffff81000000L);
            assertThat(read.table().at(0xffffffff81000110L).name()).isEqualTo("schedule");
            assertThat(read.table().at(0xffffffffc0001010L).name()).isEqualTo("ext4_read");
            assertThat(read.hasModule("[ext4]", 0xffffffffc0000000L, 0xffffffffc0003000L))
                    .isTrue();
            assertThat(read.hasModule("[xfs]", 0xffffffffc0000000L, 0xffffffffc0003000L))
                    .isFalse();
            assertThat(read.loadedAddresses(true)).containsExactly(0xffffffffc0001000L);
            assertThat(read.loadedAddresses(false)).hasSize(2);
        }
    }

    @Test
    void aLargeFileGivesTheSameFromTheCache() {
        StringBuilder text = new StringBuilder();
        for (int line = 0; line < 40_000; line++) {
            text.append("ffffffff%08x %s größe_%d%s\n"
                    .formatted(16 * line, line % 7 == 0 ? "d" : "T", line, line < 39_998 ? "" : "\t[ext4]"));
        }
        MappedFile file =
                MappedFile.of(Bytes.copyOf(text.toString().getBytes(UTF_8), ByteOrder.LITTLE_ENDIAN, "kallsyms"));
        long start = 0xffffffff00000000L;
        for (int reading = 0; reading < 2; reading++) {
            Kallsyms read = Kallsyms.throughCache(file);
            assertThat(requireNonNull(read.table().at(start + 16 * 31_415 + 3)).name())
                    .isEqualTo("größe_31415");
            assertThat(read.loadedAddresses(true)).containsExactly(start + 16 * 39_999);
            assertThat(read.hasModule("[ext4]", start, start + 16 * 39_998)).isFalse();
            assertThat(read.hasModule("[ext4]", start, start + 16 * 39_999)).isTrue();
        }
    }
}
