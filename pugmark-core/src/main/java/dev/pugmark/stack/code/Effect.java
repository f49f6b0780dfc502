package dev.pugmark.stack.code;

/**
 * Where control goes after an instruction.
 *
 * @param distance from the instruction to the target of a jump or branch, or on x86-64 of a direct call
 */
record Effect(Kind kind, int length, long distance) {
    static final Effect INVALID = new Effect(Kind.STOP, 0, 0);

    enum Kind {
        NEXT,
        /** Does nothing, and may be there only for alignment. */
        PADDING,
        CALL,
        BRANCH,
        JUMP,
        INDIRECT_JUMP,
        RETURN,
        /** A return or an indirect jump that may not be taken. */
        CONDITIONAL_EXIT,
        STOP
    }

    static Effect of(Kind kind, int length) {
        return new Effect(kind, length, 0);
    }

    static Effect branch(boolean always, int length, long distance) {
        return new Effect(always ? Kind.JUMP : Kind.BRANCH, length, distance);
    }
}
