package dev.pugmark.trace.samples;

import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.trace.flow.Block;

/** What a branch is, in perf's words. */
public enum BranchFlag {
    NONE(""),
    CONDITIONAL("jcc"),
    JUMP("jmp"),
    CALL("call"),
    RETURN("return"),
    SYSTEM_CALL("syscall"),
    SYSTEM_RETURN("sysret"),
    SOFTWARE_INTERRUPT("int"),
    INTERRUPT_RETURN("iret"),
    ENTER_GUEST("vmentry"),
    INTERRUPT("hw int"),
    ASYNCHRONOUS("async"),
    ABORT("tx abrt"),
    BEGIN("tr strt");

    private final String label;

    BranchFlag(String label) {
        this.label = label;
    }

    public String label() {
        return label;
    }

    static BranchFlag of(Block block) {
        return switch (block.kind) {
            case NONE -> NONE;
            case CONDITIONAL -> CONDITIONAL;
            case JUMP, INDIRECT_JUMP, FAR_JUMP -> JUMP;
            case CALL, INDIRECT_CALL -> CALL;
            case RETURN -> RETURN;
            case FAR_CALL, FAR_RETURN ->
                switch (block.effect) {
                    case SYSTEM_CALL -> SYSTEM_CALL;
                    case SYSTEM_RETURN -> SYSTEM_RETURN;
                    case SOFTWARE_INTERRUPT -> SOFTWARE_INTERRUPT;
                    case INTERRUPT_RETURN -> INTERRUPT_RETURN;
                    case ENTER_GUEST -> ENTER_GUEST;
                    default -> block.kind == BranchKind.FAR_CALL ? CALL : RETURN;
                };
        };
    }

    public boolean isCall() {
        return this == CALL
                || this == SYSTEM_CALL
                || this == SOFTWARE_INTERRUPT
                || this == ENTER_GUEST
                || this == INTERRUPT
                || this == ASYNCHRONOUS;
    }

    public boolean isReturn() {
        return this == RETURN || this == SYSTEM_RETURN || this == INTERRUPT_RETURN || this == BEGIN;
    }
}
