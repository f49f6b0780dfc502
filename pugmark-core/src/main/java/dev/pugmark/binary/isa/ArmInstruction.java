package dev.pugmark.binary.isa;

import java.util.List;

/** What one Arm instruction does to the flow of control. The decoders of the three instruction sets fill it in. */
public final class ArmInstruction {
    /** What its kind of branch does not say. */
    public enum Special {
        NONE,
        /** A direct call from A32 to T32 code, or back. */
        INTERWORKING,
        /** SVC, HVC or SMC. */
        SYSTEM_CALL,
        INSTRUCTION_BARRIER,
        WAIT,
        START_TRANSACTION
    }

    public BranchKind kind = BranchKind.NONE;
    public Special special = Special.NONE;
    /** Of a direct branch. */
    public long target;
    /** The usual name of an instruction that is a branch or special; else empty. */
    public String mnemonic = "";

    void plain() {
        set(BranchKind.NONE, Special.NONE, 0, "");
    }

    void direct(BranchKind newKind, long newTarget, String name) {
        set(newKind, Special.NONE, newTarget, name);
    }

    void indirect(BranchKind newKind, String name) {
        set(newKind, Special.NONE, 0, name);
    }

    void special(Special newSpecial, String name) {
        set(newSpecial == Special.SYSTEM_CALL ? BranchKind.FAR_CALL : BranchKind.NONE, newSpecial, 0, name);
    }

    void interworkingCall(long newTarget) {
        set(BranchKind.CALL, Special.INTERWORKING, newTarget, "blx");
    }

    private void set(BranchKind newKind, Special newSpecial, long newTarget, String name) {
        kind = newKind;
        special = newSpecial;
        target = newTarget;
        mnemonic = name;
    }

    /** The {@code width} bits from bit {@code low} up. */
    static int field(int word, int low, int width) {
        return word >>> low & ((1 << width) - 1);
    }

    static int signedField(int word, int low, int width) {
        return word << (32 - low - width) >> (32 - width);
    }

    /** The name of a branch on a condition code. */
    static String branchOn(int condition) {
        return BRANCHES.get(condition);
    }

    private static final List<String> BRANCHES = List.of(
            "b.eq", "b.ne", "b.cs", "b.cc", "b.mi", "b.pl", "b.vs", "b.vc", "b.hi", "b.ls", "b.ge", "b.lt", "b.gt",
            "b.le", "b.al", "b.nv");
}
