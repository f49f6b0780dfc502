package dev.pugmark.binary.symbols;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ElfSymbolsTest {
    @TempDir
    Path folder;

    @Test
    void findsSymbolsInMoreSectionsThanSixteenBitsCanNumber() throws IOException {
        Files.writeString(folder.resolve("f.s"), """
                .macro one; .section s\\@,"ax"; nop; .endm
                .rept 66000; one; .endr
                .section end,"ax"; last: ret
                constant = 5
                """);
        Run.in(folder, Prerequisites.tool("as"), "f.s", "-o", "f.o").succeeded();
        Map<String, Long> symbols = new HashMap<>();
        requireNonNull(ElfSymbols.of(ElfFile.open(folder.resolve("f.o")), Section.SYMTAB))
                .forEach(symbols::put);
        assertThat(symbols).containsOnlyKeys("last");
    }
}
