package dev.pugmark.analysis.disassembly;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Isa;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.testkit.Prerequisites;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Our lengths and branch targets against an objdump's. */
class WordsTest {
    private static final long START = 0x4000_0000;

    @ParameterizedTest
    @CsvSource({"S390,s390x", "POWER,powerpc64le"})
    void aCLibraryAgreesWithBinutils(Isa isa, String cpu) {
        ElfFile libc =
                ElfFile.open(Prerequisites.installed("/usr/" + cpu + "-linux-gnu/lib/libc.so.6", "libc6-dev-*-cross"));
        compare(
                isa,
                libc.content(".text").slice(0, 100_000),
                Prerequisites.tool(cpu + "-linux-gnu-objdump"),
                isa == Isa.S390 ? "(j|bra|brc|brx|cl?g?[ri]j).*" : "b(?!\\S*(lr|ctr|tar|a\\b)|cd|perm|r)\\S* .*");
    }

    @Test
    void randomRiscvBranchesAgreeWithLlvm() {
        Random random = new Random(1);
        ByteBuffer code = ByteBuffer.allocate(12_000).order(ByteOrder.LITTLE_ENDIAN);
        while (code.hasRemaining()) {
            code.putInt((random.nextInt() & ~0x207f) | 0x63).putInt((random.nextInt() & ~0x7f) | 0x6f);
            code.putShort((short) ((random.nextInt() & 0x1ffc) | 0xa001))
                    .putShort((short) ((random.nextInt() & 0x3ffc) | 0xc001));
        }
        compare(
                Isa.RISCV,
                Bytes.copyOf(code.array(), code.order(), "random"),
                Prerequisites.tool("llvm-objdump"),
                "[bj].*");
    }

    @ParameterizedTest
    @EnumSource(names = {"A32", "T32"})
    void randomArmBranchesAgreeWithLlvm(Isa isa) {
        Random random = new Random(2);
        ByteBuffer code = ByteBuffer.allocate(8000).order(ByteOrder.LITTLE_ENDIAN);
        while (code.hasRemaining()) {
            // b and bl in A32; b.w and bl in T32, whose first half comes first.
            code.putInt(
                    isa == Isa.A32
                            ? (random.nextInt() & 0x01ffffff) | 0xea000000
                            : (random.nextInt() & 0x6fff07ff) | 0x9000f000);
        }
        compare(isa, Bytes.copyOf(code.array(), code.order(), "random"), Prerequisites.tool("llvm-objdump"), "b.*");
    }

    private static void compare(Isa isa, Bytes code, String objdump, String directBranch) {
        Map<Long, String> texts = new Objdump(objdump).texts(isa, code, START);
        List<Instruction> words = Words.of(isa, code, START);
        assertThat(words).filteredOn(word -> word.kind().isDirect()).hasSizeGreaterThan(1000);
        // Some words are data, such as the traceback table after each function on ppc64.
        assertThat(words)
                .filteredOn(word -> !texts.containsKey(word.address()))
                .hasSizeLessThan(words.size() / (isa == Isa.POWER ? 5 : 500));
        for (Instruction word :
                words.stream().filter(word -> texts.containsKey(word.address())).toList()) {
            String text = texts.get(word.address());
            if (word.kind().isDirect()) {
                assertThat(text).as(word.toString()).endsWith(Long.toHexString(word.target()));
            } else if (!text.contains("nop")) {
                assertThat(text).as(word.toString()).doesNotMatch(directBranch);
            }
        }
    }
}
