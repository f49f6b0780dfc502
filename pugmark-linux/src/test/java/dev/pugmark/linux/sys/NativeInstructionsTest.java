package dev.pugmark.linux.sys;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The instructions cannot run without a PMU, so a disassembler says what they are. */
class NativeInstructionsTest {
    @TempDir
    Path folder;

    private List<String> disassemble(byte[] code, String objdump, String machine) throws IOException {
        Files.write(folder.resolve("code"), code);
        return Run.in(
                        folder,
                        Prerequisites.tool(objdump),
                        "-D",
                        "-b",
                        "binary",
                        "-m",
                        machine,
                        "--no-show-raw-insn",
                        "code")
                .lines()
                .stream()
                .filter(line -> line.contains(":\t"))
                .map(line -> line.strip().replaceAll("\\s+", " "))
                .toList();
    }

    @Test
    void x86() throws IOException {
        assertThat(disassemble(NativeInstructions.x86(), "x86_64-linux-gnu-objdump", "i386:x86-64"))
                .containsSequence("0: rdtsc", "2: shl $0x20,%rdx", "6: or %rdx,%rax", "9: ret")
                .endsWith("10: mov %edi,%ecx", "12: rdpmc", "14: shl $0x20,%rdx", "18: or %rdx,%rax", "1b: ret");
    }

    @Test
    void arm64() throws IOException {
        List<String> code = disassemble(NativeInstructions.arm64(), "aarch64-linux-gnu-objdump", "aarch64");
        assertThat(code).contains("4: mrs x0, cntvct_el0", "14: adr x1, 0x20", "118: mrs x0, pmccntr_el0");
        for (int n = 0; n < 31; n++) {
            assertThat(code).contains("%x: mrs x0, pmevcntr%d_el0".formatted(0x20 + 8 * n, n));
        }
    }
}
