package dev.pugmark.analysis.disassembly;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.binary.arch.Isa;
import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.binary.isa.X86Decoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Lists code of any instruction set. For one thread. */
public final class Decoders {
    private final Objdump objdump;
    private final Findings findings;
    private final X86Disassembler x86 = new X86Disassembler();

    /** {@code objdump} is the program that the user chose, if any. */
    public Decoders(@Nullable String objdump, Findings findings) {
        this.objdump = new Objdump(objdump);
        this.findings = findings;
    }

    /** {@code code} has the byte order of the machine's data. Direct branches end in their target's address. */
    public List<Instruction> list(Isa isa, Bytes code, long start) {
        if (isa == Isa.X86_64 || isa == Isa.X86_32) {
            return x86.list(8 * isa.architecture().wordSize(), code, start);
        }
        Bytes ordered = code.withOrder(isa.codeOrder(code.order()));
        List<Instruction> instructions = Words.of(isa, ordered, start);
        Map<Long, String> texts = objdump.texts(isa, ordered, start);
        if (texts.isEmpty() && !instructions.isEmpty()) {
            findings.add(FindingKind.LEFT_OUT
                    .about("objdump", "instructions are shown as words, since no objdump was found that reads them")
                    .remedy(". Install " + isa.architecture().triple(ordered.order())
                            + "-objdump or llvm-objdump, or name one with --objdump"));
        }
        instructions.replaceAll(word -> word.withText(texts.getOrDefault(word.address(), withBranch(word))));
        return instructions;
    }

    /** As {@link #list}, but quickly, and with no text to rely on. */
    public static List<Instruction> outline(Isa isa, Bytes code, long start) {
        if (isa != Isa.X86_64 && isa != Isa.X86_32) {
            return Words.of(isa, code.withOrder(isa.codeOrder(code.order())), start);
        }
        X86Decoder decoder = new X86Decoder(8 * isa.architecture().wordSize());
        List<Instruction> instructions = new ArrayList<>();
        for (int at = 0; at < code.length(); at += instructions.getLast().length()) {
            int length = decoder.decode(code, at);
            BranchKind kind = length == 0 ? BranchKind.NONE : decoder.branchKind();
            long target = kind.isDirect() ? decoder.branchTarget(start + at) : 0;
            instructions.add(new Instruction(start + at, Math.max(1, length), kind, target, ""));
        }
        return instructions;
    }

    private static String withBranch(Instruction word) {
        String branch = switch (word.kind()) {
            case CONDITIONAL -> "  branch ";
            case JUMP -> "  jump ";
            case CALL -> "  call ";
            default -> null;
        };
        return branch == null ? word.text() : word.text() + branch + "0x" + Long.toHexString(word.target());
    }
}
