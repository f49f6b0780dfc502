package dev.pugmark.binary.cfi;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.binary.arch.RegisterRule;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.arch.RuleTable;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CallFrameTableTest {
    private static final Pattern FDE = Pattern.compile("FDE cie=(\\w+) pc=(\\w+)\\.\\.(\\w+)");
    private static final Pattern CIE = Pattern.compile("^(\\w+) .* CIE .* ra=(\\d+)");

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"x86_64,x86_64", "arm64,aarch64", "s390x,s390x", "ppc64le,powerpc64le"})
    void agreesWithReadelfOnEveryRowOfTheCLibrary(String name, String triplet) {
        Path libc = Prerequisites.corpus("unwind/" + name + "-cfi/symfs/usr/lib/" + triplet + "-linux-gnu/libc.so.6");
        Architecture arch = requireNonNull(Architectures.named(name));
        RuleTable table = requireNonNull(CallFrameTable.ehFrame(ElfFile.open(libc), arch));
        assertThat(compare(libc, arch, table)).isGreaterThan(10_000);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "gcc -gdwarf-2",
                "gcc -gdwarf64 -fno-dwarf2-cfi-asm",
                "clang -gdwarf-5",
                "aarch64-linux-gnu-gcc -gz",
                "s390x-linux-gnu-gcc -g",
                "powerpc64le-linux-gnu-gcc -g"
            })
    void agreesWithReadelfOnDebugFrame(String compiler) {
        String[] words = compiler.split(" ", 2);
        Path source = Prerequisites.corpus("unwind/src/chains.c");
        Prerequisites.tool(words[0]);
        Run.in(
                        folder,
                        "sh",
                        "-c",
                        compiler + " -g -O2 -fno-asynchronous-unwind-tables -fno-unwind-tables -fPIC -shared"
                                + " -nostdlib -o lib.so \"$0\"",
                        source)
                .succeeded();
        ElfFile elf = ElfFile.open(folder.resolve("lib.so"));
        Architecture arch = requireNonNull(Architectures.forUnwinding(elf));
        RuleTable table = requireNonNull(CallFrameTable.debugFrame(elf, arch));
        assertThat(compare(folder.resolve("lib.so"), arch, table)).isGreaterThan(40);
    }

    @Test
    void findsTheTableWithoutSectionHeaders() throws IOException {
        Path library = Prerequisites.corpus("unwind/x86_64-cfi/symfs/tmp/chains/chains");
        byte[] bytes = Files.readAllBytes(library);
        Arrays.fill(bytes, 0x28, 0x30, (byte) 0); // e_shoff
        ElfFile bare = ElfFile.open(Files.write(folder.resolve("bare"), bytes));
        RuleTable table = requireNonNull(CallFrameTable.ehFrame(bare, Architectures.X86_64));
        assertThat(compare(library, Architectures.X86_64, table)).isGreaterThan(50);
    }

    @Test
    void listsTheDebugFrameOfAKernel() throws IOException {
        Files.writeString(folder.resolve("f.s"), ".cfi_sections .debug_frame; .cfi_startproc; ret; .cfi_endproc\n");
        Run.in(folder, Prerequisites.tool("gcc"), "-nostdlib", "-static", "-Wl,-Ttext=0xffffffff81000000", "f.s")
                .succeeded();
        RuleTable table =
                requireNonNull(CallFrameTable.debugFrame(ElfFile.open(folder.resolve("a.out")), Architectures.X86_64));
        assertThat(requireNonNull(table.ruleAt(0xffffffff81000000L)).describe(Architectures.X86_64))
                .startsWith("cfa=rsp+8 ");
    }

    /** No assembler at hand has a directive for it. */
    @Test
    void followsTheSigningStateThatIsSetOutright() throws IOException {
        Files.writeString(folder.resolve("f.s"), """
                .cfi_startproc; paciasp; .cfi_escape 0x2b, 2, 0x7f
                nop; .cfi_escape 0x2b, 1, 0
                autiasp; .cfi_escape 0x2b, 0, 0
                ret; .cfi_endproc
                """);
        Run.in(folder, Prerequisites.tool("aarch64-linux-gnu-gcc"), "-nostdlib", "-shared", "f.s")
                .succeeded();
        List<Boolean> signed = new ArrayList<>();
        requireNonNull(CallFrameTable.ehFrame(ElfFile.open(folder.resolve("a.out")), Architectures.ARM64))
                .forEachRow((_, _, rule) -> signed.add(rule.isReturnSigned()));
        assertThat(signed).containsExactly(false, true, true, false);
    }

    /** Returns the number of rows compared. */
    private int compare(Path file, Architecture arch, RuleTable table) {
        Map<String, Integer> returnColumns = new HashMap<>();
        List<String> columns = List.of();
        long end = 0;
        int returnColumn = 0;
        // Of several rows for one address the last counts.
        Map<Long, Runnable> checks = new HashMap<>();
        for (String line : Run.in(folder, Prerequisites.tool("readelf"), "-wN", "--debug-dump=frames-interp", file)
                .lines()) {
            if (line.startsWith("Contents of")) {
                checks.clear(); // beside .debug_frame, the linker's .eh_frame for the PLT comes first
            }
            Matcher cie = CIE.matcher(line);
            Matcher fde = FDE.matcher(line);
            List<String> cells =
                    List.of(line.replaceAll("r\\d+ \\((\\w+)\\)", "$1").strip().split(" +", -1));
            if (cie.find()) {
                returnColumns.put(cie.group(1), Integer.parseInt(cie.group(2)));
                end = 0;
            } else if (fde.find()) {
                returnColumn = arch.register(requireNonNull(returnColumns.get(fde.group(1))));
                end = Long.parseLong(fde.group(3), 16);
            } else if (cells.getFirst().equals("LOC")) {
                columns = cells;
            } else if (cells.getFirst().length() == 16 && Long.parseLong(cells.getFirst(), 16) < end) {
                long address = Long.parseLong(cells.getFirst(), 16);
                List<String> names = columns;
                int ra = returnColumn;
                checks.put(
                        address, () -> compareRow(arch, requireNonNull(table.ruleAt(address), line), names, cells, ra));
            }
        }
        checks.values().forEach(Runnable::run);
        return checks.size();
    }

    private static void compareRow(Architecture arch, Rule rule, List<String> columns, List<String> cells, int ra) {
        RegisterRule cfa = rule.cfa();
        String[] theirs = new String[arch.registerCount()];
        String[] ours = new String[arch.registerCount()];
        for (int register = 0; register < ours.length; register++) {
            ours[register] = asReadelf(arch, rule.register(register));
            theirs[register] = "u";
        }
        for (int i = 2; i < columns.size(); i++) {
            int register = columns.get(i).equals("ra") ? ra : arch.registerNamed(columns.get(i));
            if (register >= 0) {
                theirs[register] = cells.get(i).equals("s") ? "u" : cells.get(i);
            }
        }
        assertThat((cfa.isComputed() ? "exp" : arch.registerName(cfa.base()) + signed(cfa.offset()))
                        + Arrays.toString(ours))
                .as(cells.getFirst())
                .isEqualTo(cells.get(1) + Arrays.toString(theirs));
    }

    private static String asReadelf(Architecture arch, RegisterRule location) {
        return switch (location.kind()) {
            case UNCHANGED, UNDEFINED -> "u";
            case UNKNOWN -> "?";
            case SAVED -> "c" + signed(location.offset());
            case VALUE ->
                location.base() == RegisterRule.CFA
                        ? "v" + signed(location.offset())
                        : arch.registerName(location.base());
            case COMPUTED_SAVED -> "exp";
            case COMPUTED_VALUE -> "vexp";
        };
    }

    private static String signed(long number) {
        return (number < 0 ? "" : "+") + number;
    }
}
