package dev.pugmark.binary.dwarf;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DamagedDwarfTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"g++ -gdwarf-3", "g++ -flto", "clang++ -gdwarf-5 -gdwarf64"})
    @Timeout(120)
    void corruptionIsReportedAsDamageAndAsNothingElse(String command) throws IOException {
        Path program = Programs.build(folder, "program", command + " -ffunction-sections");
        byte[] intact = Files.readAllBytes(program);
        List<Long> addresses = Programs.addresses(program, 40);
        List<Section> sections = ElfFile.open(program).sections().stream()
                .filter(section ->
                        section.name().startsWith(".debug_") && !section.name().startsWith(".debug_loc"))
                .toList();
        Random random = new Random(1);
        int refused = 0;
        int answered = 0;
        for (int round = 0; round < 1500; round++) {
            byte[] bytes = intact.clone();
            Section section = sections.get(random.nextInt(sections.size()));
            for (int left = 1 + random.nextInt(4); left > 0; left--) {
                int at = (int) (section.offset() + random.nextLong(section.size()));
                Arrays.fill(bytes, at, at + 1 + random.nextInt(2) * random.nextInt(9), (byte)
                        (random.nextBoolean() ? random.nextInt() : random.nextInt(3) - 1));
            }
            DebugInfo info = Programs.open(Files.write(folder.resolve("damaged" + round), bytes));
            for (long address : addresses) {
                try {
                    answered += info.inlinedAt(address).size()
                                            + info.framesAt(address).size()
                                    > 0
                            ? 1
                            : 0;
                } catch (DamagedInputException _) {
                    refused++;
                }
            }
        }
        assertThat(refused).isPositive();
        assertThat(answered).isGreaterThan(refused);
    }

    @Test
    void aDamagedLineTableIsParsedOnceAndSparesInliningAndOtherUnits() throws IOException {
        Path program = Programs.build(folder, "program", "g++");
        ElfFile elf = ElfFile.open(program);
        byte[] bytes = Files.readAllBytes(program);
        bytes[(int) requireNonNull(elf.section(".debug_line")).offset() + 4] = 9;
        DebugInfo damaged = Programs.open(Files.write(folder.resolve("damaged"), bytes));

        Throwable first = catchThrowable(() -> damaged.framesAt(elf.entry()));
        assertThat(first).isInstanceOf(DamagedInputException.class).hasMessageContaining("DWARF version 9");
        assertThatThrownBy(() -> damaged.framesAt(elf.entry() + 1)).isSameAs(first);

        DebugInfo intact = Programs.open(program);
        List<Long> addresses = Programs.addresses(program, 3000);
        assertThat(addresses.stream().map(damaged::inlinedAt))
                .isEqualTo(addresses.stream().map(intact::inlinedAt).toList());
        long inSecondUnit = addresses.stream()
                .filter(address -> intact.framesAt(address).toString().contains("second.cc"))
                .findFirst()
                .orElseThrow();
        assertThat(damaged.framesAt(inSecondUnit)).isEqualTo(intact.framesAt(inSecondUnit));
    }
}
