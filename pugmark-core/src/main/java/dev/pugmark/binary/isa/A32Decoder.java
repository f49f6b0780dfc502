package dev.pugmark.binary.isa;

import static dev.pugmark.binary.isa.ArmInstruction.field;
import static dev.pugmark.binary.isa.ArmInstruction.signedField;

import dev.pugmark.binary.isa.ArmInstruction.Special;

/** Finds the branches of A32: every instruction that writes the PC. */
public final class A32Decoder {
    private static final int SP = 13;
    private static final int LR = 14;
    private static final int PC = 15;
    private static final int ALWAYS = 14;
    private static final int MOVE = 0b1101;

    private A32Decoder() {}

    public static void decode(int word, long address, ArmInstruction out) {
        out.plain();
        int condition = word >>> 28;
        long target = Integer.toUnsignedLong((int) address + 8 + 4 * signedField(word, 0, 24));
        if (condition == 15) {
            unconditional(word, target, out);
            return;
        }
        switch (field(word, 25, 3)) {
            case 0, 1 -> dataProcessing(word, out);
            case 2, 3 -> load(word, out);
            case 4 -> loadMultiple(word, out);
            case 5 -> {
                if (field(word, 24, 1) != 0) {
                    out.direct(BranchKind.CALL, target, "bl");
                } else if (condition == ALWAYS) {
                    out.direct(BranchKind.JUMP, target, "b");
                } else {
                    out.direct(BranchKind.CONDITIONAL, target, ArmInstruction.branchOn(condition));
                }
            }
            default -> {
                if (field(word, 24, 4) == 15) {
                    out.special(Special.SYSTEM_CALL, "svc");
                } else if (isCoprocessorBarrier(word)) {
                    out.special(Special.INSTRUCTION_BARRIER, "isb");
                }
            }
        }
    }

    /** MCR p15, 0, Rt, c7, c5, 4, which T32 encodes alike. */
    static boolean isCoprocessorBarrier(int word) {
        return field(word, 16, 12) == 0xe07 && field(word, 0, 12) == 0xf95;
    }

    private static void unconditional(int word, long target, ArmInstruction out) {
        if (field(word, 25, 3) == 5) {
            out.interworkingCall(target + 2L * field(word, 24, 1));
        } else if (field(word, 25, 3) == 4 && field(word, 22, 1) == 0 && field(word, 20, 1) != 0) {
            out.indirect(BranchKind.FAR_RETURN, "rfe");
        } else if (field(word, 20, 8) == 0x57 && field(word, 4, 4) == 6) {
            out.special(Special.INSTRUCTION_BARRIER, "isb");
        }
    }

    private static void dataProcessing(int word, ArmInstruction out) {
        boolean isImmediate = field(word, 25, 1) != 0;
        int operation = field(word, 21, 4);
        boolean setsFlags = field(word, 20, 1) != 0;
        if (!isImmediate && field(word, 7, 1) != 0 && field(word, 4, 1) != 0) {
            // Multiplications, and loads and stores of other sizes.
            return;
        }
        if (operation >> 2 == 0b10) {
            // Comparisons have no destination; without the S bit, their encodings hold other instructions.
            if (!setsFlags && isImmediate) {
                hint(word, out);
            } else if (!setsFlags) {
                miscellaneous(word, operation & 3, out);
            }
        } else if (field(word, 12, 4) == PC) {
            boolean returns = operation == MOVE && !isImmediate && field(word, 0, 12) == LR;
            out.indirect(
                    setsFlags ? BranchKind.FAR_RETURN : returns ? BranchKind.RETURN : BranchKind.INDIRECT_JUMP,
                    operation == MOVE ? "mov pc" : "alu pc");
        }
    }

    private static void hint(int word, ArmInstruction out) {
        int hint = field(word, 0, 12);
        if (field(word, 12, 12) == 0x20f && (hint == 2 || hint == 3)) {
            out.special(Special.WAIT, hint == 2 ? "wfe" : "wfi");
        }
    }

    private static void miscellaneous(int word, int group, ArmInstruction out) {
        switch (group << 4 | field(word, 4, 4)) {
            case 0x11 -> out.indirect(field(word, 0, 4) == LR ? BranchKind.RETURN : BranchKind.INDIRECT_JUMP, "bx");
            case 0x12 -> out.indirect(BranchKind.INDIRECT_JUMP, "bxj");
            case 0x13 -> out.indirect(BranchKind.INDIRECT_CALL, "blx");
            case 0x36 -> out.indirect(BranchKind.FAR_RETURN, "eret");
            case 0x27 -> out.special(Special.SYSTEM_CALL, "hvc");
            case 0x37 -> out.special(Special.SYSTEM_CALL, "smc");
            default -> {}
        }
    }

    private static void load(int word, ArmInstruction out) {
        boolean hasIndex = field(word, 25, 1) != 0;
        boolean isMedia = hasIndex && field(word, 4, 1) != 0;
        if (!isMedia && field(word, 22, 1) == 0 && field(word, 20, 1) != 0 && field(word, 12, 4) == PC) {
            boolean pops = !hasIndex && field(word, 21, 4) == 0b0100 && field(word, 16, 4) == SP;
            out.indirect(pops ? BranchKind.RETURN : BranchKind.INDIRECT_JUMP, pops ? "pop" : "ldr pc");
        }
    }

    private static void loadMultiple(int word, ArmInstruction out) {
        if (field(word, 20, 1) == 0 || field(word, PC, 1) == 0) {
            return;
        }
        if (field(word, 22, 1) != 0) {
            out.indirect(BranchKind.FAR_RETURN, "ldm");
        } else if (field(word, 21, 4) == 0b0101 && field(word, 16, 4) == SP && field(word, SP, 1) == 0) {
            out.indirect(BranchKind.RETURN, "pop");
        } else {
            out.indirect(BranchKind.INDIRECT_JUMP, "ldm");
        }
    }
}
