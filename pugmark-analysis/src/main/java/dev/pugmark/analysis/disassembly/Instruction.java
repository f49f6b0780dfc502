package dev.pugmark.analysis.disassembly;

import dev.pugmark.binary.isa.BranchKind;

/**
 * One instruction of a listing.
 *
 * @param address as the binary's symbols count
 * @param target of a direct branch
 * @param text not yet made printable
 */
public record Instruction(long address, int length, BranchKind kind, long target, String text) {
    /** Whether it is a direct branch that does not come back. */
    public boolean isJump() {
        return kind == BranchKind.CONDITIONAL || kind == BranchKind.JUMP;
    }

    public Instruction withText(String other) {
        return new Instruction(address, length, kind, target, other);
    }
}
