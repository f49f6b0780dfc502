package dev.pugmark.binary.isa;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Random instructions, against what LLVM's disassembler makes of them. */
class ArmDecodersTest {
    private static final int COUNT = 30_000;
    private static final Pattern LINE = Pattern.compile("(?m)^ *(\\p{XDigit}+):\\s+(\\S+)[ \\t]*(.*)$");
    private static final Pattern TARGET = Pattern.compile("0x(\\p{XDigit}+) <");
    private static final String CONDITION = "(eq|ne|hs|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?(\\.w)?";

    @TempDir
    Path folder;

    @Test
    void a64() throws IOException {
        Random random = new Random(1);
        int[] words = new int[COUNT];
        for (int i = 0; i < COUNT; i++) {
            int sparse = random.ints(3).reduce(-1, (one, other) -> one & other);
            words[i] = i % 2 == 0
                    ? random.nextInt()
                    : 0xd61f0000
                            ^ (sparse & 0x01e0001f)
                            ^ (random.nextInt() & 0x00e00c00)
                            ^ (random.nextBoolean() ? 0x3e0 : 0)
                            ^ (random.nextBoolean() ? 0x1f : 0);
        }
        compare(
                "aarch64",
                "+v9.3a",
                ".inst",
                words,
                "(b|bl|bc?\\.\\w+|[ct]bn?z) .*",
                "(br|blr|ret|eret)(a[ab]z?)? .*",
                A64Decoder::decode);
    }

    @Test
    void a32() throws IOException {
        Random random = new Random(2);
        int[] words = new int[COUNT];
        Arrays.setAll(words, i -> i % 50 == 0 ? 0xe12fff00 | random.nextInt(0x40) : random.nextInt());
        compare(
                "armv7a",
                "+virtualization",
                ".inst",
                words,
                "(b|bl|blx)" + CONDITION + " 0x.*",
                "(bx|bxj|blx|rfe\\w*|eret)" + CONDITION
                        + " .*|(ldm|pop).*pc}.*|(and|eor|sub|rsb|add|adc|sbc|rsc|orr|mov|bic|mvn|ls[lr]|asr|ror|rrx|ldrt?)s?"
                        + CONDITION + " pc,.*",
                A32Decoder::decode);
    }

    @Test
    void t32() throws IOException {
        Random random = new Random(3);
        int[] words = new int[COUNT];
        // Two narrow instructions, of which the second is a nop, or one wide. No IT: it would change how those after it
        // read.
        Arrays.setAll(
                words,
                i -> i % 2 == 0
                        ? random.nextInt(0xe800) << 16 | 0xbf00
                        : (0xe800 + random.nextInt(0x1800)) << 16 | random.nextInt(0x10000));
        Arrays.setAll(words, i -> words[i] >>> 24 == 0xbf ? 0xbf00bf00 : words[i]);
        compare(
                "thumbv7a",
                "+virtualization",
                ".inst.w",
                words,
                "(b|bl|blx)" + CONDITION + " 0x.*|cbn?z .*",
                "(bx|bxj|blx|rfe\\w*|eret|tb[bh]) .*|(ldm|pop).*pc}.*|(add|mov|subs|ldrt?|ldr\\.w) pc,.*",
                (word, address, out) -> T32Decoder.decode(word >>> 16, word & 0xffff, address, out));
    }

    private interface Decoder {
        void decode(int word, long address, ArmInstruction out);
    }

    private void compare(
            String triple,
            String features,
            String directive,
            int[] words,
            String direct,
            String indirect,
            Decoder decoder)
            throws IOException {
        StringBuilder source = new StringBuilder();
        for (int word : words) {
            source.append(directive)
                    .append(" 0x")
                    .append(Integer.toHexString(word))
                    .append('\n');
        }
        Files.writeString(
                folder.resolve("code.s"),
                source.toString()
                        .replaceAll(
                                "\\.inst\\.w 0x(\\p{XDigit}{0,3}|[0-9a-d]\\p{XDigit}{3}|e[0-7]\\p{XDigit}{2})bf00\n",
                                ".inst.n 0x0$1\n.inst.n 0xbf00\n"));
        Run.in(folder, Prerequisites.tool("llvm-mc"), "-triple=" + triple, "-filetype=obj", "code.s", "-o", "code.o")
                .succeeded();
        Matcher line = LINE.matcher(Run.in(
                        folder,
                        "llvm-objdump",
                        "-d",
                        "--no-show-raw-insn",
                        "--triple=" + triple,
                        "--mattr=" + features,
                        "code.o")
                .succeeded()
                .out());
        Pattern directForm = Pattern.compile(direct);
        Pattern indirectForm = Pattern.compile(indirect);
        ArmInstruction ours = new ArmInstruction();
        List<String> wrong = new ArrayList<>();
        int branches = 0;
        boolean isInStep = true;
        while (line.find()) {
            long address = Long.parseLong(line.group(1), 16);
            String text = line.group(2) + " " + line.group(3);
            // After bytes that it cannot read, LLVM goes on in the middle of an instruction. LDM from the PC is
            // unpredictable.
            boolean isTrusted = isInStep
                    && address % 4 == 0
                    && !text.contains("<un")
                    && !text.matches("ldm\\S* pc.*")
                    && !text.startsWith("it");
            isInStep = !text.startsWith("it");
            if (!isTrusted) {
                continue;
            }
            decoder.decode(words[(int) (address / 4)], address, ours);
            Matcher target = TARGET.matcher(text);
            boolean isDirect = directForm.matcher(text).matches();
            String expected = isDirect && target.find()
                    ? "to " + (int) Long.parseUnsignedLong(target.group(1), 16)
                    : indirectForm.matcher(text).matches() ? "indirect" : "none";
            String actual = ours.kind.isDirect()
                    ? "to " + (int) ours.target
                    : ours.kind == BranchKind.NONE || ours.kind == BranchKind.FAR_CALL ? "none" : "indirect";
            branches += expected.equals("none") ? 0 : 1;
            if (!actual.equals(expected)) {
                wrong.add(Integer.toHexString(words[(int) (address / 4)]) + " " + text + ": " + actual);
            }
        }
        assertThat(branches).isGreaterThan(500);
        assertThat(wrong.subList(0, Math.min(15, wrong.size()))).isEmpty();
    }
}
