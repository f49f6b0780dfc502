package dev.pugmark.stack.unwind;

import dev.pugmark.binary.arch.Rule;
import org.jspecify.annotations.Nullable;

/** What to do at one address of a process: a rule and the method that gave it, or why the stack ends. */
final class Site {
    /** The sources, in the order in which they are tried. */
    enum Source {
        TABLE,
        CODE,
        /** The frame pointer or back chain, taken on trust. */
        CHAIN,
        NONE,
        /** The address is in no executable mapping. */
        UNMAPPED
    }

    final CodeMap code;
    final long address;
    final boolean isReturn;

    Source source = Source.NONE;
    boolean isGenerated;
    /** For code that is still being made, when to choose again, by {@link System#nanoTime}; otherwise 0. */
    long expiry;

    boolean switchesStacks;

    /** Whether it is returned to without having made a call, and so is named by its own address. */
    boolean isPlanted;

    @Nullable
    Rule rule;

    UnwindMethod method = UnwindMethod.SAMPLE;
    /** Counts only where there is no rule. */
    StackEnd end = StackEnd.NO_UNWIND_INFO;
    /** Whether the frame pointer or back chain is known to lead from here to the caller. */
    boolean isLinked;

    /** Whether the rule was read from the code to do without the frame pointer. */
    boolean avoidsFramePointer;
    /** What to do if the rule needs a register that has been lost; filled in on demand. */
    @Nullable
    Site fallback;
    /** Whether a call can return here; filled in on demand. */
    @Nullable
    Boolean canBeReturnedTo;

    /** Whether only the C library's start-up code lies beyond; filled in on demand. */
    @Nullable
    Boolean startsThread;

    /** For precise samples; filled in on demand. */
    @Nullable
    Surroundings surroundings;

    /** In a Go program; filled in on demand. */
    GoStacks.@Nullable GoPlace goPlace;

    Site(CodeMap code, long address, boolean isReturn) {
        this.code = code;
        this.address = address;
        this.isReturn = isReturn;
    }

    /** An address of the instruction that is running: a call may be the last one of its function. */
    long instruction() {
        return isReturn ? address - 1 : address;
    }

    void use(Source newSource, Rule newRule, UnwindMethod newMethod) {
        switchesStacks = newRule.switchesStacks();
        if (newRule.isOutermost()) {
            end = newRule.switchesStacks() ? StackEnd.OTHER_STACK : StackEnd.ROOT;
        } else {
            source = newSource;
            rule = newRule;
            method = newMethod;
        }
    }
}
