package dev.pugmark.binary.isa;

import dev.pugmark.base.bytes.Bytes;

/**
 * Splits one x86 instruction into its fields, which gives its length and the branch that it makes. It does not check
 * that the instruction exists. Reusable; one for each thread.
 */
public final class X86Decoder {
    public static final int MAX_LENGTH = 15;
    /** As {@link #baseRegister} or {@link #indexRegister}. */
    public static final int NO_REGISTER = -1;

    // What follows each opcode:
    //   . nothing    m ModRM      b imm8        w imm16       z imm16/32   v imm16/32/64   e imm16, imm8
    //   o address    a far address   j near displacement      r ModRM that always names a register
    //   B ModRM, imm8     Z ModRM, imm16/32     t, T as B, Z for "test" only     P it is a prefix     x invalid
    private static final String ONE_BYTE = "mmmmbz..mmmmbz.x" + "mmmmbz..mmmmbz.." + "mmmmbzP.mmmmbzP."
            + "mmmmbzP.mmmmbzP." + "................" + "................" + "..mmPPPPzZbB...."
            + "bbbbbbbbbbbbbbbb" + "BZBBmmmmmmmmmmmm" + "..........a....." + "oooo....bz......"
            + "bbbbbbbbvvvvvvvv" + "BBw.mmBZe.w..b.." + "mmmmbb..mmmmmmmm" + "bbbbbbbbjjab...."
            + "P.PP..tT......mm";
    private static final String TWO_BYTE = "mmmmx.....x.xm.B" + "mmmmmmmmmmmmmmmm" + "rrrrrxrxmmmmmmmm"
            + "......x.xxxxxxxx" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm"
            + "BBBBmmm.mmxxmmmm" + "jjjjjjjjjjjjjjjj" + "mmmmmmmmmmmmmmmm" + "...mBmmm...mBmmm"
            + "mmmmmmmmmmBmmmmm" + "mmBmBBBm........" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm"
            + "mmmmmmmmmmmmmmmm";

    private final int bits;
    private final byte[] window = new byte[2 * MAX_LENGTH + 2];
    private int at;
    private boolean hasOperandPrefix;
    private boolean hasAddressPrefix;
    private int repeatPrefix;
    private int rex;
    private boolean isVector;
    private boolean isAbsoluteJump;
    private int map;
    private int opcode;
    private int modRm;
    private int sib;
    private int ripRelativeAt;
    private long displacement;
    private long immediate;

    /** For code of 16, 32 or 64 bits. */
    public X86Decoder(int bits) {
        this.bits = bits;
    }

    /** Returns the instruction's length, or 0 if it is invalid or runs past the end of {@code code}. */
    public int decode(Bytes code, int offset) {
        int available = Math.min(MAX_LENGTH, code.length() - offset);
        if (offset < 0 || available <= 0) {
            return 0;
        }
        code.copyTo(offset, window, 0, available);
        readPrefixes();
        ripRelativeAt = -1;
        char form = readOpcode();
        if (form == 'x' || form == 'P') {
            return 0;
        }
        readOperands(form);
        return at <= available ? at : 0;
    }

    private void readPrefixes() {
        at = 0;
        hasOperandPrefix = false;
        hasAddressPrefix = false;
        repeatPrefix = 0;
        rex = 0;
        for (; at < MAX_LENGTH; at++) {
            int prefix = window[at] & 0xff;
            if (bits == 64 && (prefix & 0xf0) == 0x40) {
                rex = prefix;
            } else if (ONE_BYTE.charAt(prefix) == 'P') {
                rex = 0; // it counts only just before the opcode
                hasOperandPrefix |= prefix == 0x66;
                hasAddressPrefix |= prefix == 0x67;
                repeatPrefix = prefix == 0xf2 || prefix == 0xf3 ? prefix : repeatPrefix;
            } else {
                return;
            }
        }
    }

    private char readOpcode() {
        isVector = false;
        isAbsoluteJump = false;
        map = 0;
        opcode = next();
        int following = window[at] & 0xff;
        if (opcode == 0x0f) {
            map = following == 0x38 ? 2 : following == 0x3a ? 3 : 1;
            at += map == 1 ? 0 : 1;
            opcode = next();
            return map == 1 ? TWO_BYTE.charAt(opcode) : map == 2 ? 'm' : 'B';
        }
        if (opcode == 0xd5 && bits == 64) {
            return readAfterRex2();
        }
        boolean mayBeVector = bits == 64 || following >= 0xc0;
        if (opcode == 0xc5 && mayBeVector) {
            return readVectorOpcode(1, 1);
        } else if ((opcode == 0xc4 && mayBeVector) || (opcode == 0x8f && (following & 0x1f) >= 8)) {
            return readVectorOpcode(following & 0x1f, 2);
        } else if (opcode == 0x62 && mayBeVector) {
            return readVectorOpcode(following & 7, 3);
        }
        return bits == 64 && isInvalidIn64Bits(opcode) ? 'x' : ONE_BYTE.charAt(opcode);
    }

    /** APX's prefix holds REX's bits and the choice between the first two maps. */
    private char readAfterRex2() {
        int payload = next();
        rex = 0x40 | (payload & 0xf);
        map = payload >> 7;
        opcode = next();
        isAbsoluteJump = map == 0 && opcode == 0xa1 && !isWide();
        return map == 1 ? TWO_BYTE.charAt(opcode) : isInvalidIn64Bits(opcode) ? 'x' : ONE_BYTE.charAt(opcode);
    }

    /** EVEX map 4 holds APX's forms of the integer instructions, which keep their immediates. */
    private char promotedForm() {
        return switch (opcode) {
            case 0x24, 0x2c, 0x6b, 0x80, 0x83, 0xc0, 0xc1 -> 'B';
            case 0x69, 0x81 -> 'Z';
            case 0xf6 -> 't';
            case 0xf7 -> 'T';
            default -> 'm';
        };
    }

    /** After a VEX, EVEX or XOP prefix. */
    private char readVectorOpcode(int opcodeMap, int payloadSize) {
        isVector = true;
        map = opcodeMap;
        rex = bits != 64 ? 0 : (~window[at] >> 5) & (payloadSize == 1 ? 4 : 7);
        if (map == 4 && payloadSize == 3) {
            rex |= (window[at + 1] >> 4) & 8;
            hasOperandPrefix = (window[at + 1] & 3) == 1;
        }
        at += payloadSize;
        opcode = next();
        return switch (map) {
            case 1 -> opcode == 0x77 ? '.' : TWO_BYTE.charAt(opcode) == 'B' ? 'B' : 'm';
            case 2, 5, 6, 9 -> 'm';
            case 3, 8 -> 'B';
            case 4 -> payloadSize == 3 ? promotedForm() : 'x';
            case 7, 10 -> 'D';
            default -> 'x';
        };
    }

    private static boolean isInvalidIn64Bits(int opcode) {
        return switch (opcode) {
            case 0x06, 0x07, 0x0e, 0x16, 0x17, 0x1e, 0x1f, 0x27, 0x2f, 0x37, 0x3f -> true;
            case 0x60, 0x61, 0x82, 0x9a, 0xce, 0xd4, 0xd5, 0xd6, 0xea -> true;
            default -> false;
        };
    }

    private void readOperands(char form) {
        modRm = -1;
        displacement = 0;
        switch (form) {
            case 'm', 'B', 'Z', 't', 'T', 'D' -> readModRm();
            case 'r' -> modRm = next() | 0xc0;
            default -> {}
        }
        int wordSize = !isWide() && (bits == 16) != hasOperandPrefix ? 2 : 4;
        // SSE4a's extrq and insertq share their opcode with vmread.
        boolean hasTwoBytes = map == 1 && opcode == 0x78 && !isVector && (hasOperandPrefix || repeatPrefix == 0xf2);
        immediate = signed(
                switch (form) {
                    case 'b', 'B' -> 1;
                    case 'w' -> 2;
                    case 'e' -> 3;
                    case 'D' -> 4;
                    case 'z', 'Z' -> wordSize;
                    case 'v' -> isWide() ? 8 : wordSize;
                    case 'j' -> bits == 64 ? 4 : wordSize; // Intel ignores the operand prefix here
                    case 'a' -> wordSize + 2;
                    case 'o' -> addressSize();
                    case 't' -> extension() < 2 ? 1 : 0;
                    case 'T' -> extension() < 2 ? wordSize : 0;
                    default -> hasTwoBytes ? 2 : 0;
                });
    }

    private void readModRm() {
        modRm = next();
        int mod = modRm >> 6;
        int rm = modRm & 7;
        if (mod == 3) {
            return;
        }
        if (addressSize() == 2) {
            displacement = signed(mod == 0 && rm == 6 ? 2 : mod);
            return;
        }
        ripRelativeAt = bits == 64 && mod == 0 && rm == 5 ? at : -1;
        sib = rm == 4 ? next() : 4 << 3 | rm;
        displacement = signed(mod == 1 ? 1 : mod == 2 || (sib & 7) == 5 ? 4 : 0);
    }

    private int addressSize() {
        return !hasAddressPrefix ? bits / 8 : bits == 32 ? 2 : 4;
    }

    private int next() {
        return window[at++] & 0xff;
    }

    private long signed(int size) {
        long value = 0;
        for (int i = size - 1; i >= 0; i--) {
            value = i == size - 1 ? window[at + i] : value << 8 | (window[at + i] & 0xff);
        }
        at += size;
        return value;
    }

    public BranchKind branchKind() {
        if (isVector || map > 1) {
            return BranchKind.NONE;
        }
        return map == 0 ? oneByteBranchKind() : twoByteBranchKind();
    }

    private BranchKind oneByteBranchKind() {
        return switch (opcode) {
            case 0xe0, 0xe1, 0xe2, 0xe3 -> BranchKind.CONDITIONAL;
            // jmpabs holds its target, but traces report it as they do an indirect jump.
            case 0xa1 -> isAbsoluteJump ? BranchKind.INDIRECT_JUMP : BranchKind.NONE;
            case 0xe8 -> BranchKind.CALL;
            case 0xe9, 0xeb -> BranchKind.JUMP;
            case 0xc2, 0xc3 -> BranchKind.RETURN;
            case 0x9a, 0xcc, 0xcd, 0xce, 0xf1 -> BranchKind.FAR_CALL;
            case 0xea -> BranchKind.FAR_JUMP;
            case 0xca, 0xcb, 0xcf -> BranchKind.FAR_RETURN;
            case 0xff ->
                switch (extension()) {
                    case 2 -> BranchKind.INDIRECT_CALL;
                    case 3 -> BranchKind.FAR_CALL;
                    case 4 -> BranchKind.INDIRECT_JUMP;
                    case 5 -> BranchKind.FAR_JUMP;
                    default -> BranchKind.NONE;
                };
            default -> opcode >> 4 == 7 ? BranchKind.CONDITIONAL : BranchKind.NONE;
        };
    }

    private BranchKind twoByteBranchKind() {
        return switch (opcode) {
            case 0x05, 0x34 -> BranchKind.FAR_CALL; // syscall, sysenter
            case 0x07, 0x35 -> BranchKind.FAR_RETURN; // sysret, sysexit
            case 0x01 ->
                switch (modRm) {
                    case 0xc1 -> BranchKind.FAR_CALL; // vmcall
                    case 0xc2, 0xc3 -> BranchKind.FAR_RETURN; // vmlaunch, vmresume
                    case 0xca -> repeatPrefix != 0 ? BranchKind.FAR_RETURN : BranchKind.NONE; // erets, eretu
                    case 0xec -> repeatPrefix == 0xf3 ? BranchKind.FAR_RETURN : BranchKind.NONE; // uiret
                    default -> BranchKind.NONE;
                };
            default -> opcode >> 4 == 8 ? BranchKind.CONDITIONAL : BranchKind.NONE;
        };
    }

    /** The target of a direct branch, given the address of the instruction. */
    public long branchTarget(long address) {
        long target = address + at + immediate;
        return bits == 64 ? target : target & ((bits == 16) != hasOperandPrefix ? 0xffffL : 0xffff_ffffL);
    }

    /** 0 for one-byte opcodes; 1, 2 and 3 for those after 0F, 0F 38 and 0F 3A; or what a vector prefix names. */
    public int opcodeMap() {
        return map;
    }

    public int opcode() {
        return opcode;
    }

    /** Whether there is a VEX, EVEX or XOP prefix. */
    public boolean isVector() {
        return isVector;
    }

    /** Whether REX.W is set. */
    public boolean isWide() {
        return (rex & 8) != 0;
    }

    /** Whether the last of the prefixes F2 and F3 is F3. */
    public boolean hasRepPrefix() {
        return repeatPrefix == 0xf3;
    }

    /** The middle field of ModRM, as a part of the opcode. */
    public int extension() {
        return (modRm >> 3) & 7;
    }

    /** The middle field of ModRM, as a register in encoding order. */
    public int register() {
        return extension() | (rex & 4) << 1;
    }

    /** The register in the low bits of the opcode. */
    public int opcodeRegister() {
        return (opcode & 7) | (rex & 1) << 3;
    }

    /** The register that ModRM names as its second operand, or {@link #NO_REGISTER} if that is in memory. */
    public int operandRegister() {
        return modRm >= 0xc0 ? (modRm & 7) | (rex & 1) << 3 : NO_REGISTER;
    }

    /** Where in the instruction the {@link #displacement} from the next one stands; -1 if it has none. */
    public int ripRelativeAt() {
        return ripRelativeAt;
    }

    /** The base of a memory operand with a 32- or 64-bit address. */
    public int baseRegister() {
        return modRm < 0x40 && (sib & 7) == 5 ? NO_REGISTER : (sib & 7) | (rex & 1) << 3;
    }

    /** The index of a memory operand with a 32- or 64-bit address. */
    public int indexRegister() {
        int index = ((sib >> 3) & 7) | (rex & 2) << 2;
        return index == 4 ? NO_REGISTER : index;
    }

    public long displacement() {
        return displacement;
    }

    /** Sign-extended. */
    public long immediate() {
        return immediate;
    }
}
