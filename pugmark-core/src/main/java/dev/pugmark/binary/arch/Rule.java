package dev.pugmark.binary.arch;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** How to get from one frame to its caller. Every source of unwind information yields this one form. */
public final class Rule {
    /** The caller was interrupted by a signal: its address is exact, and the rule restores all of its registers. */
    public static final int SIGNAL_FRAME = 1;
    /** The return address carries a pointer authentication code. */
    public static final int SIGNED_RETURN = 2;

    /** The caller is on another stack. With no return address, there is no way to it. */
    public static final int SWITCHES_STACKS = 4;

    /** The function is on the frame-pointer chain, though the rule does not go by that. */
    public static final int KEEPS_CHAIN = 8;

    public static final Rule OUTERMOST =
            new Rule(RegisterRule.UNDEFINED, RegisterRule.UNDEFINED, RegisterRule.UNDEFINED, RegisterRule.UNDEFINED, 0);

    private final RegisterRule cfa;
    private final RegisterRule returnAddress;
    private final RegisterRule stackPointer;
    private final RegisterRule framePointer;
    private final int flags;
    private final RegisterRule @Nullable [] registers;

    /** A rule that says nothing of the other registers. */
    public Rule(
            RegisterRule cfa,
            RegisterRule returnAddress,
            RegisterRule stackPointer,
            RegisterRule framePointer,
            int flags) {
        this(cfa, returnAddress, stackPointer, framePointer, flags, null);
    }

    /** {@code registers} has a location for each register of the architecture, and must not change afterwards. */
    public Rule(
            RegisterRule cfa,
            RegisterRule returnAddress,
            RegisterRule stackPointer,
            RegisterRule framePointer,
            int flags,
            RegisterRule @Nullable [] registers) {
        this.cfa = cfa;
        this.returnAddress = returnAddress;
        this.stackPointer = stackPointer;
        this.framePointer = framePointer;
        this.flags = flags;
        this.registers = registers;
    }

    public RegisterRule cfa() {
        return cfa;
    }

    public RegisterRule returnAddress() {
        return returnAddress;
    }

    public RegisterRule stackPointer() {
        return stackPointer;
    }

    public RegisterRule framePointer() {
        return framePointer;
    }

    public RegisterRule register(int register) {
        return registers == null ? RegisterRule.UNKNOWN : registers[register];
    }

    public boolean isOutermost() {
        return returnAddress.kind() == RegisterRule.Kind.UNDEFINED;
    }

    public boolean isSignalFrame() {
        return (flags & SIGNAL_FRAME) != 0;
    }

    public boolean switchesStacks() {
        return (flags & SWITCHES_STACKS) != 0;
    }

    public boolean keepsChain() {
        return (flags & KEEPS_CHAIN) != 0;
    }

    public boolean isReturnSigned() {
        return (flags & SIGNED_RETURN) != 0;
    }

    /** For example {@code cfa=rsp+16 ra=[cfa-8] fp=[cfa-16]}. */
    public String describe(Architecture arch) {
        if (isOutermost()) {
            return "outermost frame";
        }
        return "cfa=" + cfa.describe(arch)
                + " ra=" + returnAddress.describe(arch)
                + " fp=" + framePointer.describe(arch)
                + (stackPointer.equals(arch.callerStackPointer()) ? "" : " sp=" + stackPointer.describe(arch))
                + (isReturnSigned() ? " signed" : "")
                + (isSignalFrame() ? " signal" : "");
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Rule that
                && flags == that.flags
                && cfa.equals(that.cfa)
                && returnAddress.equals(that.returnAddress)
                && stackPointer.equals(that.stackPointer)
                && framePointer.equals(that.framePointer)
                && Arrays.equals(registers, that.registers);
    }

    @Override
    public int hashCode() {
        int hash = cfa.hashCode() * 8191 + returnAddress.hashCode();
        for (int i = 0; registers != null && i < registers.length; i++) {
            hash = hash * 31 + registers[i].hashCode();
        }
        return hash;
    }
}
