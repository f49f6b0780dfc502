package dev.pugmark.binary.exidx;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.arch.RuleTable;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Entries that the assembler makes of directives, each of which says what a frame holds. */
class ExceptionIndexTest {
    @TempDir
    static Path folder;

    private static final Map<String, String> FRAMES = Map.ofEntries(
            Map.entry("", "cfa=sp ra=lr fp=same"),
            Map.entry(".cantunwind", "none"),
            Map.entry(".save {r4-r11, lr}; .pad #20", "cfa=sp+56 ra=[sp+52] fp=[sp+48]"),
            Map.entry(".save {r0-r3}; .save {r4, r6, lr}", "cfa=sp+28 ra=[sp+8] fp=same"),
            Map.entry(".save {r7, lr}; .setfp r7, sp; .pad #64", "cfa=r7+8 ra=[r7+4] fp=same"),
            Map.entry(".save {r11, lr}; .setfp r11, sp, #4", "cfa=r11+4 ra=[r11] fp=[r11-4]"),
            Map.entry(
                    ".save {lr}; .vsave {d8-d10}; .vsave {d16-d17}; .pad #70000", "cfa=sp+70044 ra=[sp+70040] fp=same"),
            Map.entry(".save {lr}; .save {d8-d9}; .save {d0-d2}", "cfa=sp+52 ra=[sp+48] fp=same"),
            Map.entry(".personality f0; .save {r4, lr}; .vsave {d8}; .pad #4000", "cfa=sp+4016 ra=[sp+4012] fp=same"),
            Map.entry(".save {r0-r15}; .pad #32", "cfa=[sp+84] ra=[sp+92] fp=[sp+76]"),
            Map.entry(".unwind_raw 0, 0x80, 0x00", "none"),
            Map.entry(".unwind_raw 0, 0xff", "none"));

    @Test
    void eachInstructionGivesTheFrameThatWasDeclared() throws IOException {
        List<String> directives = List.copyOf(new TreeSet<>(FRAMES.keySet()));
        StringBuilder source = new StringBuilder(".fpu neon; .thumb\n");
        for (int i = 0; i < directives.size(); i++) {
            source.append(".thumb_func; f" + i + ": .fnstart; " + directives.get(i) + "; nop; nop; .fnend\n");
        }
        source.append(".set __aeabi_unwind_cpp_pr0, f0; .set __aeabi_unwind_cpp_pr1, f0\n");
        Files.writeString(folder.resolve("frames.s"), source);
        Run.in(folder, "arm-linux-gnueabihf-gcc", "-shared", "-nostdlib", "-o", "frames.so", "frames.s")
                .succeeded();
        ElfFile elf = ElfFile.open(folder.resolve("frames.so"));
        RuleTable index = requireNonNull(ExceptionIndex.of(elf, Architectures.ARM));

        for (int i = 0; i < directives.size(); i++) {
            Rule rule = index.ruleAt(requireNonNull(elf.section(".text")).address() + 4L * i + 2);
            assertThat(rule == null ? "none" : rule.describe(Architectures.ARM))
                    .as(directives.get(i))
                    .isEqualTo(FRAMES.get(directives.get(i)));
        }
    }

    @Test
    void randomInstructionsGiveARuleOrNoneOrAreCutShort() {
        Random random = new Random(1);
        int rules = 0;
        for (int round = 0; round < 5000; round++) {
            byte[] code = new byte[1 + random.nextInt(8)];
            random.nextBytes(code);
            try {
                rules += new PopMachine(Architectures.ARM, Bytes.copyOf(code, ByteOrder.LITTLE_ENDIAN, "random")).run()
                                == null
                        ? 0
                        : 1;
            } catch (DamagedInputException cutShort) {
                assertThat(code[code.length - 1]).isNegative();
            }
        }
        assertThat(rules).isBetween(500, 4500);
    }
}
