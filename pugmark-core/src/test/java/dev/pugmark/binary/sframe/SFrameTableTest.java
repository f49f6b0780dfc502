package dev.pugmark.binary.sframe;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.binary.arch.RegisterRule;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.arch.RuleTable;
import dev.pugmark.binary.cfi.CallFrameTable;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SFrameTableTest {
    private static final Pattern FUNCTION = Pattern.compile("pc = 0x(\\w+), size = (\\d+)");

    @TempDir
    Path folder;

    private static String binutils(String tool) {
        return Prerequisites.cachedTool("pugmark-oracles/binutils-2.46.1/bin/x86_64-conda-linux-gnu-" + tool);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "x86_64-sframe-v1",
                "x86_64-sframe-v2-nopcrel",
                "x86_64-sframe-v2",
                "x86_64-sframe-v3",
                "arm64-sframe-v2-pac",
                "arm64-sframe-v3",
                "s390x-sframe-v3"
            })
    void agreesWithReadelfOnEveryRow(String name) {
        // Only the readelf of binutils 2.40, which is Debian 12's, prints version 1.
        String readelf = name.endsWith("v1") ? Prerequisites.tool("readelf") : binutils("readelf");
        Prerequisites.require(
                !name.endsWith("v1")
                        || Run.in(folder, readelf, "--version").out().contains(" 2.40"),
                "readelf is not that of binutils 2.40");
        assertThat(compare(readelf, Prerequisites.corpus("unwind/" + name + "/symfs/tmp/chains/chains")))
                .isGreaterThan(80);
        assertThat(compare(readelf, Prerequisites.corpus("unwind/" + name + "/symfs/tmp/chains/libchains.so")))
                .isGreaterThan(5);
    }

    @Test
    void agreesWithReadelfOnFlexibleEntries() throws IOException {
        Files.writeString(folder.resolve("f.s"), """
                realigned: .cfi_startproc
                    lea 8(%rsp), %r10
                    .cfi_def_cfa %r10, 0
                    and $-32, %rsp; push -8(%r10); push %rbp; mov %rsp, %rbp
                    .cfi_escape 0x10, 6, 2, 0x76, 0
                    push %r10
                    .cfi_escape 0x0f, 3, 0x76, 0x78, 6
                    ret
                    .cfi_endproc
                like_vfork: .cfi_startproc
                    pop %rdi
                    .cfi_adjust_cfa_offset -8
                    .cfi_register %rip, %rdi
                    nop
                    .cfi_undefined %rip
                    nop
                    .cfi_endproc
                """);
        Run.in(folder, binutils("as"), "--gsframe", "f.s", "-o", "f.o").succeeded();
        Run.in(folder, binutils("ld"), "-shared", "f.o", "-o", "f.so").succeeded();
        assertThat(compare(binutils("readelf"), folder.resolve("f.so"))).isEqualTo(7);
    }

    /** No assembler at hand writes these, so the section is encoded here and readelf is the second witness. */
    @ParameterizedTest
    @CsvSource({
        // version 2: an odd offset is a register
        "2, 00000000 00000010 00000000 00000001 00 00 0000, 00 07 02 23 21",
        // version 3, flexible: a control word, then an offset
        "3, 0000000000000000 00000010 00000000, 0001 00 01 00 00 0d 79 02 89 00 81 00"
    })
    void readsS390RegistersSavedInRegisters(int version, String entry, String rows) throws IOException {
        byte[] entryBytes = HexFormat.of().parseHex(entry.replace(" ", ""));
        byte[] rowBytes = HexFormat.of().parseHex(rows.replace(" ", ""));
        ByteBuffer section = ByteBuffer.allocate(28 + entryBytes.length + rowBytes.length)
                .putShort((short) 0xdee2)
                .put((byte) version)
                .put((byte) 1)
                .putInt(4 << 24)
                .putInt(1)
                .putInt(1)
                .putInt(rowBytes.length)
                .putInt(0)
                .putInt(entryBytes.length)
                .put(entryBytes)
                .put(rowBytes);
        Files.write(folder.resolve("section"), section.array());
        Files.writeString(folder.resolve("f.s"), ".section .sframe,\"a\",@0x6ffffff4\n.incbin \"section\"\n");
        Run.in(folder, Prerequisites.tool("s390x-linux-gnu-as"), "f.s", "-o", "f.o")
                .succeeded();

        assertThat(compare(binutils("readelf"), folder.resolve("f.o"))).isEqualTo(1);
        RuleTable table = requireNonNull(SFrameTable.of(ElfFile.open(folder.resolve("f.o")), Architectures.S390X));
        assertThat(requireNonNull(table.ruleAt(4)).describe(Architectures.S390X))
                .isEqualTo("cfa=r15+176 ra=f2 fp=f0");
    }

    @Test
    void anEmptyFunctionDoesNotHideTheNext() throws IOException {
        Files.writeString(folder.resolve("f.s"), """
                .section .text.b, "ax"; real: .cfi_startproc; ret; .cfi_endproc
                .section .text.unlikely, "ax"; empty: .cfi_startproc; .cfi_endproc
                """);
        Run.in(folder, binutils("as"), "--gsframe", "f.s", "-o", "f.o").succeeded();
        Run.in(folder, binutils("ld"), "-shared", "f.o", "-o", "f.so").succeeded();
        ElfFile elf = ElfFile.open(folder.resolve("f.so"));
        assertThat(requireNonNull(SFrameTable.of(elf, Architectures.X86_64))
                        .ruleAt(requireNonNull(elf.section(".text")).address()))
                .isNotNull();
    }

    /** Debian's assembler does not flag its starts as relative; the newer one does. */
    @ParameterizedTest
    @CsvSource({"gold, false", "lld, false", "mold, false", "lld, true"})
    void readsTheTablesThatALinkerOnlyJoined(String linker, boolean isNewAssembler) throws IOException {
        String function = """
                %s: .cfi_startproc
                    sub $%d, %%rsp
                    .cfi_adjust_cfa_offset %2$d
                    .skip 40, 0x90
                    ret
                    .cfi_endproc
                """;
        Files.writeString(folder.resolve("a.s"), function.formatted("a", 8) + function.formatted("b", 24));
        Files.writeString(folder.resolve("c.s"), function.formatted("c", 40) + function.formatted("d", 56));
        String assembler = isNewAssembler ? binutils("as") : Prerequisites.tool("as");
        Run.in(folder, assembler, "--gsframe", "a.s", "-o", "a.o").succeeded();
        Run.in(folder, assembler, "--gsframe", "c.s", "-o", "c.o").succeeded();
        Run.in(folder, Prerequisites.tool("ld." + linker), "-shared", "a.o", "c.o", "-o", "f.so")
                .succeeded();

        ElfFile elf = ElfFile.open(folder.resolve("f.so"));
        RuleTable table = requireNonNull(SFrameTable.of(elf, Architectures.X86_64));
        List<String> rows = rowsOf(table);
        assertThat(rows)
                .hasSize(8)
                .isEqualTo(rowsOf(requireNonNull(CallFrameTable.ehFrame(elf, Architectures.X86_64))));
        table.forEachRow((start, end, rule) -> {
            assertThat(table.ruleAt(start)).isEqualTo(rule);
            assertThat(table.ruleAt(end - 1)).isEqualTo(rule);
        });
    }

    private static List<String> rowsOf(RuleTable table) {
        List<String> rows = new ArrayList<>();
        table.forEachRow((start, end, rule) -> rows.add(start + " " + end + " " + rule.cfa()));
        return rows;
    }

    /** Returns the number of rows compared. */
    private int compare(String readelf, Path file) {
        ElfFile elf = ElfFile.open(file);
        Architecture arch = requireNonNull(Architectures.forUnwinding(elf));
        RuleTable table = requireNonNull(SFrameTable.of(elf, arch));
        long start = 0;
        long size = 0;
        boolean repeats = false;
        int count = 0;
        for (String line : Run.in(folder, readelf, "--sframe", file).lines()) {
            Matcher function = FUNCTION.matcher(line);
            if (function.find()) {
                start = Long.parseLong(function.group(1), 16);
                size = Long.parseLong(function.group(2));
            } else if (line.contains("STARTPC")) {
                repeats = line.contains("[m]");
            } else if (line.startsWith("    0000")) {
                String[] cells = line.strip().split(" +", 2);
                long address = Long.parseLong(cells[0], 16) + (repeats ? start : 0);
                String expected = cells[1].replaceAll(" +", " ")
                        .replaceAll(" [fU]$", " u")
                        .replaceAll("(r\\d+)\\+0", "$1");
                for (long at = address; at == address || (repeats && at < start + size); at += 16) {
                    assertThat(asReadelf(arch, requireNonNull(table.ruleAt(at), line)))
                            .as(line)
                            .isEqualTo(expected);
                }
                count++;
            }
        }
        return count;
    }

    private static String asReadelf(Architecture arch, Rule rule) {
        if (rule.isOutermost()) {
            return "RA undefined";
        }
        RegisterRule usual = arch.linkRegister() < 0
                ? RegisterRule.saved(RegisterRule.CFA, -8)
                : RegisterRule.value(arch.linkRegister(), 0);
        return asReadelf(arch, rule.cfa()) + " " + asReadelf(arch, rule.framePointer()) + " "
                + (rule.returnAddress().equals(usual) ? "u" : asReadelf(arch, rule.returnAddress()))
                + (rule.isReturnSigned() ? "[s]" : "");
    }

    private static String asReadelf(Architecture arch, RegisterRule location) {
        if (location.equals(RegisterRule.UNCHANGED)) {
            return "u";
        }
        int base = location.base();
        String offset = (location.offset() < 0 ? "" : "+") + location.offset();
        String sum = base == arch.stackPointer()
                ? "sp" + offset
                : base == arch.framePointer() ? "fp" + offset : "r" + base + (location.offset() == 0 ? "" : offset);
        return base == RegisterRule.CFA
                ? "c" + offset
                : location.kind() == RegisterRule.Kind.SAVED ? "(" + sum + ")" : sum;
    }
}
