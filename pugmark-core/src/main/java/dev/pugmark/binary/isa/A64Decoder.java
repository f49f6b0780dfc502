package dev.pugmark.binary.isa;

import static dev.pugmark.binary.isa.ArmInstruction.field;
import static dev.pugmark.binary.isa.ArmInstruction.signedField;

import dev.pugmark.binary.isa.ArmInstruction.Special;

/** Finds the branches of A64, along the encoding index of "Branches, Exception Generating and System instructions". */
public final class A64Decoder {
    private static final int ZERO_REGISTER = 31;

    private A64Decoder() {}

    public static void decode(int word, long address, ArmInstruction out) {
        out.plain();
        if (field(word, 26, 3) != 0b101) {
            return;
        }
        switch (word >>> 29) {
            case 0b000 -> out.direct(BranchKind.JUMP, address + 4L * signedField(word, 0, 26), "b");
            case 0b100 -> out.direct(BranchKind.CALL, address + 4L * signedField(word, 0, 26), "bl");
            case 0b001, 0b101 -> zeroOrBitTest(word, address, out);
            case 0b011, 0b111 -> comparison(word, address, out);
            case 0b010 -> conditional(word, address, out);
            default -> {
                switch (field(word, 24, 2)) {
                    case 0 -> exception(word, out);
                    case 1 -> system(word, out);
                    default -> register(word, out);
                }
            }
        }
    }

    private static void zeroOrBitTest(int word, long address, ArmInstruction out) {
        boolean ifSet = field(word, 24, 1) != 0;
        if (field(word, 25, 1) == 0) {
            out.direct(BranchKind.CONDITIONAL, address + 4L * signedField(word, 5, 19), ifSet ? "cbnz" : "cbz");
        } else {
            out.direct(BranchKind.CONDITIONAL, address + 4L * signedField(word, 5, 14), ifSet ? "tbnz" : "tbz");
        }
    }

    /** FEAT_CMPBR. Bytes and halfwords are compared only in 32-bit registers. */
    private static void comparison(int word, long address, ArmInstruction out) {
        int form = field(word, 14, 2);
        boolean exists = switch (field(word, 24, 2)) {
            case 0 -> form == 0 || (form >= 2 && word >= 0);
            case 1 -> (form & 1) == 0;
            default -> false;
        };
        if (exists) {
            out.direct(BranchKind.CONDITIONAL, address + 4L * signedField(word, 5, 9), "cb");
        }
    }

    private static void conditional(int word, long address, ArmInstruction out) {
        if (field(word, 24, 2) == 0) {
            out.direct(
                    BranchKind.CONDITIONAL,
                    address + 4L * signedField(word, 5, 19),
                    ArmInstruction.branchOn(word & 15));
        } else if (field(word, 22, 4) == 0b0100 && field(word, 0, 5) == ZERO_REGISTER) {
            out.indirect(BranchKind.RETURN, field(word, 21, 1) == 0 ? "retaasppc" : "retabsppc");
        }
    }

    private static void exception(int word, ArmInstruction out) {
        int level = field(word, 0, 5);
        if (field(word, 21, 3) == 0 && level >= 1 && level <= 3) {
            out.special(Special.SYSTEM_CALL, level == 1 ? "svc" : level == 2 ? "hvc" : "smc");
        }
    }

    private static void system(int word, ArmInstruction out) {
        switch (word >>> 12) {
            case 0xd5031 -> {
                if (field(word, 6, 6) == 0) {
                    out.special(Special.WAIT, field(word, 5, 1) == 0 ? "wfet" : "wfit");
                }
            }
            case 0xd5032 -> {
                int hint = field(word, 5, 7);
                if ((hint == 2 || hint == 3) && field(word, 0, 5) == ZERO_REGISTER) {
                    out.special(Special.WAIT, hint == 2 ? "wfe" : "wfi");
                }
            }
            case 0xd5033 -> {
                if (field(word, 5, 3) == 6 && field(word, 0, 5) == ZERO_REGISTER) {
                    out.special(Special.INSTRUCTION_BARRIER, "isb");
                }
            }
            case 0xd5233 -> {
                if (field(word, 5, 7) == 3) {
                    out.special(Special.START_TRANSACTION, "tstart");
                }
            }
            default -> {}
        }
    }

    private static void register(int word, ArmInstruction out) {
        if (field(word, 16, 5) != ZERO_REGISTER || field(word, 12, 4) != 0) {
            return;
        }
        int key = field(word, 10, 2);
        int modifier = field(word, 0, 5);
        boolean isPlain = key == 0 && modifier == 0;
        boolean isAuthenticated = key >= 2;
        boolean hasNoRegister = field(word, 5, 5) == ZERO_REGISTER;
        int operation = field(word, 21, 4);
        boolean exists = switch (operation) {
            case 0, 1 -> isPlain || (isAuthenticated && modifier == ZERO_REGISTER);
            case 2 -> isPlain || (isAuthenticated && hasNoRegister);
            case 4 -> hasNoRegister && (isPlain || (isAuthenticated && modifier == ZERO_REGISTER));
            case 7 -> hasNoRegister && key <= 1 && modifier == 0;
            case 8, 9 -> isAuthenticated;
            default -> false;
        };
        if (exists) {
            switch (operation) {
                case 0, 8 -> out.indirect(BranchKind.INDIRECT_JUMP, isPlain ? "br" : key == 2 ? "braa" : "brab");
                case 1, 9 -> out.indirect(BranchKind.INDIRECT_CALL, isPlain ? "blr" : key == 2 ? "blraa" : "blrab");
                case 2 -> out.indirect(BranchKind.RETURN, isPlain ? "ret" : key == 2 ? "retaa" : "retab");
                case 4 -> out.indirect(BranchKind.FAR_RETURN, isPlain ? "eret" : key == 2 ? "eretaa" : "eretab");
                default -> out.indirect(BranchKind.FAR_RETURN, "texit");
            }
        }
    }
}
