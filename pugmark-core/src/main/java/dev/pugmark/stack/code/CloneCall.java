package dev.pugmark.stack.code;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Isa;
import dev.pugmark.binary.arch.RegisterRule;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.elf.ElfFile;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The end of glibc's {@code clone} and {@code clone3} on x86-64. Its call frame information leaves out the system call
 * and the test of its result, since parent and child both run them, on different stacks.
 */
final class CloneCall {
    /** {@code syscall; test %rax,%rax; jl error; jz child; ret}, with a short or a long {@code jl}. */
    private static final Pattern CODE =
            Pattern.compile("\\x0f\\x05\\x48\\x85\\xc0(\\x7c.|\\x0f\\x8c....)\\x74\\x01\\xc3", Pattern.DOTALL);

    private static final int LONGEST = 14;

    /** {@code rax == 0 ? 0 : [rsp]} in DWARF: the child has no caller. */
    private static final byte[] RETURN_ADDRESS = {0x70, 0, 0x12, 0x28, 3, 0, 0x2f, 3, 0, 0x77, 0, 0x06};

    private CloneCall() {}

    static @Nullable CodeRule ruleAt(ElfFile elf, Architecture arch, long address) {
        for (int back = 0; arch.isa() == Isa.X86_64 && back < LONGEST; back++) {
            Bytes code = elf.contentAt(address - back);
            if (code.contains(0, LONGEST) && code.u16(0) == 0x050f) {
                Matcher found = CODE.matcher(StandardCharsets.ISO_8859_1.decode(
                        code.slice(0, LONGEST).asBuffer()));
                if (found.lookingAt() && back < found.end()) {
                    return new CodeRule(rule(arch), false, null);
                }
            }
        }
        return null;
    }

    private static Rule rule(Architecture arch) {
        return new Rule(
                RegisterRule.value(arch.stackPointer(), arch.cfaAtEntry()),
                RegisterRule.computed(Bytes.copyOf(RETURN_ADDRESS, ByteOrder.LITTLE_ENDIAN, "clone"), false),
                arch.callerStackPointer(),
                RegisterRule.UNCHANGED,
                0);
    }
}
