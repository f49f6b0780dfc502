package dev.pugmark.stack.code;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.binary.arch.Isa;
import dev.pugmark.binary.arch.RegisterRule;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.cfi.CallFrameTable;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Rules read from instructions, against what the compiler's own tables say. */
class CodeReaderTest {
    private static final Pattern FDE = Pattern.compile("FDE cie=\\w+ pc=(\\w+)\\.\\.(\\w+)");

    @TempDir
    Path folder;

    private record Tally(int rows, int declined, List<String> wrong) {}

    /** The libraries hold assembly code that switches stacks, or whose tables are wrong, hence a few differences. */
    @ParameterizedTest
    @CsvSource({"x86_64,x86_64", "arm64,aarch64", "s390x,s390x", "ppc64le,powerpc64le"})
    void agreesWithTheTablesOfTheCLibrary(String name, String triplet) {
        Tally tally = compare(
                Prerequisites.corpus("unwind/" + name + "-cfi/symfs/usr/lib/" + triplet + "-linux-gnu/libc.so.6"));
        assertThat(tally.rows).isGreaterThan(10_000);
        assertThat(tally.wrong).hasSizeLessThan(tally.rows / 1000);
        assertThat(tally.declined).isLessThan(tally.rows / 100);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "gcc",
                "clang",
                "gcc -m32",
                "aarch64-linux-gnu-gcc",
                "clang --target=aarch64-linux-gnu",
                "s390x-linux-gnu-gcc -mbackchain",
                "powerpc64le-linux-gnu-gcc"
            })
    void agreesWithTheTablesOfCompiledCode(String compiler) {
        Prerequisites.tool(compiler.split(" ", 2)[0]);
        for (String flags : List.of(
                "-O0", "-O1 -fno-omit-frame-pointer", "-O2 -fomit-frame-pointer", "-O2 -fno-omit-frame-pointer")) {
            Run.in(
                            folder,
                            "sh",
                            "-c",
                            compiler + " " + flags
                                    + " -fasynchronous-unwind-tables -fPIC -shared -nostdlib -o lib.so \"$0\"",
                            Prerequisites.root().resolve("pugmark-core/src/test/resources/unwind/shapes.c"))
                    .succeeded();
            Tally tally = compare(folder.resolve("lib.so"));
            assertThat(tally.wrong).as(flags).isEmpty();
            assertThat(tally.rows - tally.declined).as(flags).isGreaterThan(Math.max(15, tally.rows * 8 / 10));
        }
    }

    @ParameterizedTest
    @CsvSource({"s390x-backchain,0", "s390x-backchain-packed,152"})
    void tellsAPackedStackFromTheCode(String name, int linkOffset) {
        for (String file : List.of("chains", "libchains.so")) {
            ElfFile elf = ElfFile.open(Prerequisites.corpus("unwind/" + name + "/symfs/tmp/chains/" + file));
            assertThat(new CodeReader(elf, Architectures.S390X, _ -> -1).chain().linkOffset())
                    .isEqualTo(linkOffset);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"x86_64", "arm64", "s390x", "ppc64le"})
    void randomBytesNeitherThrowNorHang(String name) {
        Architecture arch = requireNonNull(Architectures.named(name));
        Random random = new Random(1);
        int declined = 0;
        for (int round = 0; round < 2000; round++) {
            byte[] bytes = new byte[1 + random.nextInt(300)];
            random.nextBytes(bytes);
            Bytes code = Bytes.copyOf(bytes, ByteOrder.BIG_ENDIAN, "random");
            FunctionFlow flow = new FunctionFlow(arch, InstructionSet.of(arch.isa()), code, _ -> false);
            declined += flow.ruleAt(random.nextInt(bytes.length)) == null ? 1 : 0;
        }
        assertThat(declined).isBetween(1, 1999);
    }

    @ParameterizedTest
    @EnumSource(names = {"X86_32", "X86_64", "A64", "A32", "T32"})
    void pathsThroughRandomBytesNeitherThrowNorHang(Isa isa) {
        Random random = new Random(1);
        int reached = 0;
        for (int round = 0; round < 2000; round++) {
            byte[] bytes = new byte[4 + random.nextInt(300)];
            random.nextBytes(bytes);
            Bytes code = Bytes.copyOf(bytes, ByteOrder.LITTLE_ENDIAN, "random");
            new PathSearch(isa.architecture(), InstructionSet.of(isa), code, _ -> false).toReturn(0, round % 2 == 0);
            PathState state =
                    new PathSearch(isa.architecture(), InstructionSet.of(isa), code, _ -> false).fromEntry(0, 12);
            reached += state != null && state.ruleSinceEntry(isa.architecture().framePointer()) != null ? 1 : 0;
        }
        assertThat(reached).isBetween(1, 1999);
    }

    /** Compares at the start of each row: tables may lag behind the code, and have caught up there. */
    private Tally compare(Path file) {
        ElfFile elf = ElfFile.open(file);
        Architecture arch = requireNonNull(Architectures.forUnwinding(elf));
        TreeMap<Long, Long> functions = new TreeMap<>();
        for (String line : Run.in(folder, Prerequisites.tool("readelf"), "-wN", "--debug-dump=frames", file)
                .lines()) {
            Matcher fde = FDE.matcher(line);
            if (fde.find()) {
                functions.put(Long.parseLong(fde.group(1), 16), Long.parseLong(fde.group(2), 16));
            }
        }
        CodeReader reader = new CodeReader(elf, arch, address -> {
            Map.Entry<Long, Long> function = functions.floorEntry(address);
            return function == null || address >= function.getValue() || !inText(elf, address) ? -1 : function.getKey();
        });
        int[] counts = new int[2];
        List<String> wrong = new ArrayList<>();
        requireNonNull(CallFrameTable.ehFrame(elf, arch)).forEachRow((start, _, table) -> {
            if (table.isOutermost() || table.isSignalFrame() || !inText(elf, start)) {
                return;
            }
            Map.Entry<Long, Long> function = requireNonNull(functions.floorEntry(start));
            CodeRule read = reader.ruleAt(start, function.getKey(), function.getValue());
            counts[0]++;
            if (read == null) {
                counts[1]++;

            } else if (contradict(table, read.rule(), arch)) {
                wrong.add(Long.toHexString(start) + ": " + table.describe(arch) + ", read "
                        + read.rule().describe(arch));
            }
        });
        return new Tally(counts[0], counts[1], wrong);
    }

    private static boolean inText(ElfFile elf, long address) {
        return requireNonNull(elf.section(".text")).contains(address);
    }

    /** A value can be in two places at once, so only offsets from the same base can contradict each other. */
    private static boolean contradict(Rule table, Rule read, Architecture arch) {
        boolean missesFrame = table.cfa().base() != arch.stackPointer()
                && table.cfa().offset() != arch.cfaAtEntry()
                && table.cfa().offset() != 0
                && read.cfa().equals(RegisterRule.value(arch.stackPointer(), arch.cfaAtEntry()));
        return missesFrame
                || contradict(table.cfa(), read.cfa())
                || contradict(table.returnAddress(), read.returnAddress())
                || contradict(table.framePointer(), read.framePointer());
    }

    private static boolean contradict(RegisterRule table, RegisterRule read) {
        return table.kind() == read.kind() && table.base() == read.base() && table.offset() != read.offset();
    }
}
