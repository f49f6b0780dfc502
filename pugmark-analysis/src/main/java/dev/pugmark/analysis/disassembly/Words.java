package dev.pugmark.analysis.disassembly;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Isa;
import dev.pugmark.binary.isa.A32Decoder;
import dev.pugmark.binary.isa.A64Decoder;
import dev.pugmark.binary.isa.ArmInstruction;
import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.binary.isa.T32Decoder;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.StringJoiner;

/** Cuts code into instructions and finds their branches, without naming them: the text is the words in hex. */
final class Words {
    private Words() {}

    static List<Instruction> of(Isa isa, Bytes code, long start) {
        List<Instruction> instructions = new ArrayList<>();
        for (int at = 0; code.contains(at, 2); ) {
            int length = length(isa, code, at);
            if (!code.contains(at, length)) {
                break;
            }
            Branch branch = branch(isa, code, at, length, start + at);
            long target = branch.kind.isDirect() ? start + at + branch.distance : 0;
            instructions.add(new Instruction(start + at, length, branch.kind, target, hex(isa, code, at, length)));
            at += length;
        }
        return instructions;
    }

    private record Branch(BranchKind kind, long distance) {
        static final Branch NONE = new Branch(BranchKind.NONE, 0);
    }

    private static int length(Isa isa, Bytes code, int at) {
        return switch (isa) {
            case S390 -> 2 + 2 * (((code.u8(at) >> 6) + 1) >> 1);
            case RISCV -> (code.u8(at) & 3) == 3 ? 4 : 2;
            case T32 -> T32Decoder.length(code.u16(at));
            // Primary opcode 1 is a prefix.
            case POWER -> code.contains(at, 8) && code.i32(at) >>> 26 == 1 ? 8 : 4;
            default -> 4;
        };
    }

    private static String hex(Isa isa, Bytes code, int at, int length) {
        StringJoiner words = new StringJoiner(" ");
        int step = isa == Isa.S390 || isa == Isa.T32 || length == 2 ? 2 : 4;
        for (int i = at; i < at + length; i += step) {
            words.add(
                    step == 2
                            ? HexFormat.of().toHexDigits(code.i16(i))
                            : HexFormat.of().toHexDigits(code.i32(i)));
        }
        return words.toString();
    }

    private static Branch branch(Isa isa, Bytes code, int at, int length, long address) {
        return switch (isa) {
            case A64, A32, T32 -> arm(isa, code, at, length, address);
            case POWER -> power(code.i32(at));
            case S390 -> length == 2 ? Branch.NONE : s390(code, at, length);
            case RISCV -> length == 2 ? compressedRiscv(code.u16(at)) : riscv(code.i32(at));
            default -> Branch.NONE;
        };
    }

    private static Branch arm(Isa isa, Bytes code, int at, int length, long address) {
        ArmInstruction decoded = new ArmInstruction();
        switch (isa) {
            case A64 -> A64Decoder.decode(code.i32(at), address, decoded);
            case A32 -> A32Decoder.decode(code.i32(at), address, decoded);
            default -> T32Decoder.decode(code.u16(at), length == 2 ? 0 : code.u16(at + 2), address, decoded);
        }
        return new Branch(decoded.kind, decoded.target - address);
    }

    private static Branch power(int word) {
        boolean links = (word & 1) != 0;
        boolean isRelative = (word & 2) == 0;
        if (isRelative && word >>> 26 == 18) {
            return new Branch(links ? BranchKind.CALL : BranchKind.JUMP, (word & ~3) << 6 >> 6);
        }
        if (isRelative && word >>> 26 == 16) {
            boolean always = (word >>> 21 & 0x14) == 0x14;
            return new Branch(
                    links ? BranchKind.CALL : always ? BranchKind.JUMP : BranchKind.CONDITIONAL, (short) (word & ~3));
        }
        return Branch.NONE;
    }

    /** Distances count half-words. */
    private static Branch s390(Bytes code, int at, int length) {
        int first = code.u8(at);
        int mask = code.u8(at + 1) >> 4;
        int operation = code.u8(at + 1) & 15;
        long near = 2L * code.i16(at + 2);
        if (first == 0xa7 || first == 0xc0) {
            long distance = length == 4 ? near : 2L * code.i32(at + 2);
            return switch (operation) {
                case 4 ->
                    mask == 0
                            ? Branch.NONE
                            : new Branch(mask == 15 ? BranchKind.JUMP : BranchKind.CONDITIONAL, distance);
                case 5 -> new Branch(BranchKind.CALL, distance);
                case 6, 7 -> first == 0xa7 ? new Branch(BranchKind.CONDITIONAL, distance) : Branch.NONE;
                default -> Branch.NONE;
            };
        }
        boolean compares = switch (first == 0xec ? code.u8(at + 5) : 0) {
            case 0x44, 0x45, 0x64, 0x65, 0x76, 0x77, 0x7c, 0x7d, 0x7e, 0x7f -> true;
            default -> first == 0x84 || first == 0x85;
        };
        return compares ? new Branch(BranchKind.CONDITIONAL, near) : Branch.NONE;
    }

    private static Branch riscv(int word) {
        return switch (word & 0x7f) {
            case 0x63 ->
                new Branch(
                        BranchKind.CONDITIONAL,
                        (word >> 31 << 12) | (word << 4 & 0x800) | (word >> 20 & 0x7e0) | (word >> 7 & 0x1e));
            case 0x6f ->
                new Branch(
                        (word & 0xf80) == 0 ? BranchKind.JUMP : BranchKind.CALL,
                        (word >> 31 << 20) | (word & 0xff000) | (word >> 9 & 0x800) | (word >> 20 & 0x7fe));
            default -> Branch.NONE;
        };
    }

    private static Branch compressedRiscv(int half) {
        int sign = half << 19 >> 31;
        return switch (half & 0xe003) {
            case 0xa001 ->
                new Branch(
                        BranchKind.JUMP,
                        sign << 11
                                | (half << 2 & 0x400)
                                | (half >> 1 & 0x340)
                                | (half << 1 & 0x80)
                                | (half << 3 & 0x20)
                                | (half >> 7 & 0x10)
                                | (half >> 2 & 0xe));
            case 0xc001, 0xe001 ->
                new Branch(
                        BranchKind.CONDITIONAL,
                        sign << 8 | (half << 1 & 0xc0) | (half << 3 & 0x20) | (half >> 7 & 0x18) | (half >> 2 & 6));
            default -> Branch.NONE;
        };
    }
}
