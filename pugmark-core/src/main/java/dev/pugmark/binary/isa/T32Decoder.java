package dev.pugmark.binary.isa;

import static dev.pugmark.binary.isa.ArmInstruction.field;
import static dev.pugmark.binary.isa.ArmInstruction.signedField;

import dev.pugmark.binary.isa.ArmInstruction.Special;

/** Finds the branches of T32, with the loops of Armv8.1-M. Any of them can be given a condition by an IT before it. */
public final class T32Decoder {
    private static final int SP = 13;
    private static final int LR = 14;
    private static final int PC = 15;

    private T32Decoder() {}

    /** 2 or 4, from the first halfword. */
    public static int length(int first) {
        return first >>> 11 >= 0b11101 ? 4 : 2;
    }

    /** {@code second} is not looked at in a narrow instruction. */
    public static void decode(int first, int second, long address, ArmInstruction out) {
        out.plain();
        if (length(first) == 2) {
            narrow(first, address, out);
        } else if (first >>> 11 == 0b11110 && field(second, 15, 1) != 0) {
            branchOrControl(first, second, address, out);
        } else if (first >>> 9 == 0b1110100) {
            multipleOrTable(first, second, out);
        } else if (first >>> 8 == 0xf8 && field(first, 4, 3) == 0b101 && second >>> 12 == PC) {
            load(first, second, out);
        } else if (first >>> 12 == 0xe && A32Decoder.isCoprocessorBarrier(first << 16 | second)) {
            out.special(Special.INSTRUCTION_BARRIER, "isb");
        }
    }

    private static long relative(long address, int distance) {
        return Integer.toUnsignedLong((int) address + 4 + distance);
    }

    private static void narrow(int half, long address, ArmInstruction out) {
        int top = half >>> 8;
        int source = field(half, 3, 4);
        if (top >= 0xe0) {
            out.direct(BranchKind.JUMP, relative(address, 2 * signedField(half, 0, 11)), "b");
        } else if (top >= 0xd0 && top < 0xde) {
            out.direct(
                    BranchKind.CONDITIONAL,
                    relative(address, 2 * signedField(half, 0, 8)),
                    ArmInstruction.branchOn(top & 15));
        }
        switch (top) {
            case 0x44, 0x46 -> {
                if ((field(half, 7, 1) << 3 | (half & 7)) == PC) {
                    out.indirect(
                            top == 0x46 && source == LR ? BranchKind.RETURN : BranchKind.INDIRECT_JUMP,
                            top == 0x46 ? "mov pc" : "alu pc");
                }
            }
            case 0x47 -> {
                if (field(half, 7, 1) != 0) {
                    out.indirect(BranchKind.INDIRECT_CALL, "blx");
                } else {
                    out.indirect(source == LR ? BranchKind.RETURN : BranchKind.INDIRECT_JUMP, "bx");
                }
            }
            case 0xb1, 0xb3, 0xb9, 0xbb ->
                out.direct(
                        BranchKind.CONDITIONAL,
                        relative(address, field(half, 9, 1) << 6 | field(half, 3, 5) << 1),
                        top < 0xb8 ? "cbz" : "cbnz");
            case 0xbd -> out.indirect(BranchKind.RETURN, "pop");
            case 0xbf -> {
                if (half == 0xbf20 || half == 0xbf30) {
                    out.special(Special.WAIT, half == 0xbf20 ? "wfe" : "wfi");
                }
            }
            case 0xdf -> out.special(Special.SYSTEM_CALL, "svc");
            default -> {}
        }
    }

    private static void branchOrControl(int first, int second, long address, ArmInstruction out) {
        int sign = signedField(first, 10, 1);
        int j1 = field(second, 13, 1);
        int j2 = field(second, 11, 1);
        int low = field(second, 0, 11) << 1;
        int far = sign << 24 | (~(j1 ^ sign) & 1) << 23 | (~(j2 ^ sign) & 1) << 22 | field(first, 0, 10) << 12 | low;
        switch (field(second, 14, 1) << 1 | field(second, 12, 1)) {
            case 0b01 -> out.direct(BranchKind.JUMP, relative(address, far), "b");
            case 0b11 -> out.direct(BranchKind.CALL, relative(address, far), "bl");
            case 0b10 -> {
                if ((second & 1) == 0) {
                    out.interworkingCall(relative(address & -4, far));
                } else if (j1 == 0 && field(first, 7, 4) == 0) {
                    loop(first, j2 << 1 | field(second, 1, 10) << 2, address, out);
                }
            }
            default -> {
                int condition = field(first, 6, 4);
                if (condition < 14) {
                    int near = sign << 20 | j2 << 19 | j1 << 18 | field(first, 0, 6) << 12 | low;
                    out.direct(BranchKind.CONDITIONAL, relative(address, near), ArmInstruction.branchOn(condition));
                } else {
                    control(first, second, out);
                }
            }
        }
    }

    /** The end of a loop branches back, and a "while" start forward, over the loop. */
    private static void loop(int first, int distance, long address, ArmInstruction out) {
        int form = field(first, 4, 3);
        if (field(first, 0, 4) == PC && form <= 2) {
            out.direct(BranchKind.CONDITIONAL, relative(address, -distance), form == 1 ? "letp" : "le");
        } else if (form <= 4) {
            out.direct(BranchKind.CONDITIONAL, relative(address, distance), form == 4 ? "wls" : "wlstp");
        }
    }

    private static void control(int first, int second, ArmInstruction out) {
        switch (field(first, 4, 7)) {
            case 0x3a -> {
                if (second == 0x8002 || second == 0x8003) {
                    out.special(Special.WAIT, second == 0x8002 ? "wfe" : "wfi");
                }
            }
            case 0x3b -> {
                if (field(second, 4, 4) == 6) {
                    out.special(Special.INSTRUCTION_BARRIER, "isb");
                }
            }
            case 0x3c -> out.indirect(BranchKind.INDIRECT_JUMP, "bxj");
            case 0x3d -> out.indirect(BranchKind.FAR_RETURN, "eret");
            case 0x7e, 0x7f -> {
                if (field(second, 13, 1) == 0) {
                    out.special(Special.SYSTEM_CALL, field(first, 4, 1) == 0 ? "hvc" : "smc");
                }
            }
            default -> {}
        }
    }

    private static void multipleOrTable(int first, int second, ArmInstruction out) {
        int direction = field(first, 7, 2);
        if (field(first, 4, 1) == 0) {
            return;
        }
        if (field(first, 6, 1) != 0) {
            if (first >>> 4 == 0xe8d && second >>> 5 == 0xf000 >>> 5) {
                out.indirect(BranchKind.INDIRECT_JUMP, field(second, 4, 1) == 0 ? "tbb" : "tbh");
            }
        } else if (direction == 0 || direction == 3) {
            out.indirect(BranchKind.FAR_RETURN, "rfe");
        } else if (field(second, PC, 1) != 0 && field(first, 0, 4) != PC) {
            // With the PC as its base it is CLRM.
            boolean pops = direction == 1 && field(first, 5, 1) != 0 && field(first, 0, 4) == SP;
            out.indirect(pops ? BranchKind.RETURN : BranchKind.INDIRECT_JUMP, pops ? "pop" : "ldm");
        }
    }

    private static void load(int first, int second, ArmInstruction out) {
        int base = field(first, 0, 4);
        boolean hasWideOffset = field(first, 7, 1) != 0 || base == PC;
        if (hasWideOffset || field(second, 11, 1) != 0 || field(second, 6, 6) == 0) {
            boolean pops = !hasWideOffset && base == SP && field(second, 8, 4) == 0b1011;
            out.indirect(pops ? BranchKind.RETURN : BranchKind.INDIRECT_JUMP, pops ? "pop" : "ldr pc");
        }
    }
}
