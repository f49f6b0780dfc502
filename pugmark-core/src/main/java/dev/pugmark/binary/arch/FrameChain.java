package dev.pugmark.binary.arch;

/**
 * How frames link to their callers where there is no table.
 *
 * @param register the register that points to the link
 * @param linkOffset where the link is, from that register
 * @param rule the rule in a function whose frame is complete
 */
public record FrameChain(Kind kind, int register, int linkOffset, Rule rule) {
    /** What the link is. */
    public enum Kind {
        /** The caller's frame pointer, followed by the return address. */
        FRAME_POINTER,
        /** The caller's stack pointer, in code compiled to store it. */
        BACK_CHAIN,
        /** The caller's stack pointer, which the ABI has every frame store. */
        MANDATORY_BACK_CHAIN
    }

    /** Whether a function with this table rule has its own frame record on the frame-pointer chain. */
    public boolean isKeptBy(Rule table) {
        RegisterRule link = table.framePointer();
        long word = rule.returnAddress().offset() - rule.framePointer().offset();
        boolean hasRecord = link.kind() == RegisterRule.Kind.SAVED
                && table.returnAddress().equals(RegisterRule.saved(link.base(), link.offset() + word));
        // Where the record may lie anywhere in the frame, tables go by the stack pointer even if there is one.
        boolean recordEndsFrame = rule.stackPointer().kind() != RegisterRule.Kind.UNKNOWN;
        return hasRecord && (!recordEndsFrame || table.cfa().equals(rule.cfa()));
    }
}
