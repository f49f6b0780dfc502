package dev.pugmark.binary.symbols;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.binary.arch.Isa;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.isa.A64Decoder;
import dev.pugmark.binary.isa.ArmInstruction;
import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.binary.isa.X86Decoder;
import java.nio.ByteOrder;

/** How far a function reaches whose symbol has no size. In a stripped file the next symbol may be many functions away. */
final class SizelessCode {
    private static final int LONGEST = 1 << 12;

    private SizelessCode() {}

    /** Up to the first return or jump that no earlier branch leads past; {@code limit} where the code does not tell. */
    static long sizeOf(ElfFile elf, long start, long limit) {
        Architecture arch = Architectures.of(elf);
        Isa isa = arch == null ? null : arch.isa();
        if (isa != Isa.X86_64 && isa != Isa.X86_32 && isa != Isa.A64) {
            return limit;
        }
        Bytes code = elf.contentAt(start).withOrder(ByteOrder.LITTLE_ENDIAN);
        X86Decoder x86 = new X86Decoder(isa == Isa.X86_32 ? 32 : 64);
        ArmInstruction arm = new ArmInstruction();
        long reached = 0;
        for (int at = 0; at < Math.min(limit, LONGEST) && code.contains(at, X86Decoder.MAX_LENGTH); ) {
            int length = isa == Isa.A64 ? Integer.BYTES : x86.decode(code, at);
            if (length == 0) {
                break;
            } else if (isa == Isa.A64) {
                A64Decoder.decode(code.i32(at), at, arm);
            }
            BranchKind kind = isa == Isa.A64 ? arm.kind : x86.branchKind();
            long target = kind != BranchKind.CONDITIONAL && kind != BranchKind.JUMP
                    ? 0
                    : isa == Isa.A64 ? arm.target : x86.branchTarget(at);
            // A jump may be a tail call, unless it skips only a few instructions.
            reached =
                    Math.max(reached, target < (kind == BranchKind.JUMP ? at + Byte.MAX_VALUE : LONGEST) ? target : 0);
            at += length;
            if (at > reached
                    && (kind == BranchKind.RETURN || kind == BranchKind.JUMP || kind == BranchKind.INDIRECT_JUMP)) {
                return at;
            }
        }
        return limit;
    }
}
