package dev.pugmark.binary.isa;

/** What an instruction does to the flow of control. */
public enum BranchKind {
    NONE,
    CONDITIONAL,
    JUMP,
    CALL,
    INDIRECT_JUMP,
    INDIRECT_CALL,
    RETURN,
    /** Also system calls, software interrupts and VM exits. */
    FAR_CALL,
    FAR_JUMP,
    /** Also returns from interrupts and system calls, and VM entries. */
    FAR_RETURN;

    /** Whether the instruction itself holds its target. */
    public boolean isDirect() {
        return this == CONDITIONAL || this == JUMP || this == CALL;
    }
}
