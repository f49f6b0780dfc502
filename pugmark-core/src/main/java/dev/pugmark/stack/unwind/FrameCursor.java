package dev.pugmark.stack.unwind;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.FrameChain;
import dev.pugmark.binary.arch.RegisterRule;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.cfi.ExpressionMachine;
import org.jspecify.annotations.Nullable;

/** The registers of one frame, and the step that a rule makes from there to the caller. One for each thread. */
final class FrameCursor implements ExpressionMachine.Context {
    /** Why a step could not be made. */
    enum Failure {
        LOST_REGISTER,
        OUTSIDE_COPY,
        /** The stack would loop, or the rule is malformed. */
        NONSENSE
    }

    private final Architecture arch;
    private final StackCopy stack;
    private final ExpressionMachine expressions = new ExpressionMachine(this);
    private final int wordSize;
    private final long wordMask;
    private final int stackPointer;
    private final int framePointer;
    private final boolean popsBeforeReleasing;
    private long[] registers;
    private long[] spare;
    private long known;
    /** The registers that were saved past the end of the copy. */
    private long cutOff;
    /** The stack pointer, or a lower bound on it where it has been lost. */
    private long floor;

    private long cfa;
    private long returnAddress;
    private long callerFloor;
    private @Nullable Failure failure;
    private int lostRegister;
    private long missedAddress;

    FrameCursor(Architecture arch, StackCopy stack) {
        this.arch = arch;
        this.stack = stack;
        wordSize = arch.wordSize();
        wordMask = -1L >>> (Long.SIZE - Byte.SIZE * wordSize);
        stackPointer = arch.stackPointer();
        framePointer = arch.framePointer();
        popsBeforeReleasing = arch.chains().getFirst().kind() != FrameChain.Kind.MANDATORY_BACK_CHAIN;
        registers = new long[arch.registerCount()];
        spare = new long[arch.registerCount()];
    }

    /** Starts at a sample's registers, which are words in the order of the mask's bits. */
    void load(long mask, Bytes record, int at) {
        known = 0;
        cutOff = 0;
        for (long left = mask; left != 0; left &= left - 1, at += 8) {
            int register = arch.sampledRegister(Long.numberOfTrailingZeros(left));
            if (register >= 0) {
                registers[register] = record.i64(at) & wordMask;
                known |= 1L << register;
            }
        }
        // The kernel starts a program or a handler with the bit for Thumb still in its address.
        registers[arch.programCounter()] &= ~arch.modeBits();
        floor = registers[stackPointer];
    }

    /** Leaves the {@code skipped} bytes at the top of the stack behind. See {@link Unwinder#walkFrom}. */
    void startAt(long address, int skipped, long savedFramePointer) {
        registers[arch.programCounter()] = address;
        registers[stackPointer] += skipped;
        floor = registers[stackPointer];
        if (savedFramePointer != 0) {
            registers[framePointer] = stack.word(savedFramePointer);
        }
    }

    /** Moves to a frame that something other than a rule has found. */
    void restart(long address, long newStackPointer, long newFramePointer) {
        registers[arch.programCounter()] = address;
        registers[stackPointer] = newStackPointer;
        registers[framePointer] = newFramePointer;
        known = 1L << arch.programCounter() | 1L << stackPointer | 1L << framePointer;
        cutOff = 0;
        floor = newStackPointer;
    }

    void assumeFramePointer(long value) {
        registers[framePointer] = value;
        known |= 1L << framePointer;
    }

    boolean knows(int register) {
        return (known >>> register & 1) != 0;
    }

    long get(int register) {
        return registers[register];
    }

    long floor() {
        return floor;
    }

    long returnAddress() {
        return returnAddress;
    }

    /** Whether the caller that was just found has this frame's stack pointer. */
    boolean staysInPlace() {
        return callerFloor == floor;
    }

    /** After {@link Failure#LOST_REGISTER}: whether following all registers might have kept it. */
    boolean lostAnUntrackedRegister() {
        return lostRegister >= 0 && lostRegister != stackPointer && lostRegister != framePointer;
    }

    /** After {@link Failure#OUTSIDE_COPY}. */
    long missedAddress() {
        return missedAddress;
    }

    /** Finds the caller's address without moving there yet. Returns null if it did. */
    @Nullable
    Failure findCaller(Rule rule) {
        failure = null;
        cfa = 0;
        cfa = evaluate(rule.cfa());
        returnAddress = evaluate(rule.returnAddress());
        callerFloor = rule.stackPointer().kind() == RegisterRule.Kind.UNKNOWN ? cfa : evaluate(rule.stackPointer());
        if (failure == null && callerFloor <= floor && !mayStayOrSink(rule)) {
            failure = Failure.NONSENSE;
        }
        return failure;
    }

    /** A function without a frame shares its caller's stack pointer; a handler may run on another stack. */
    private boolean mayStayOrSink(Rule rule) {
        if (callerFloor != floor) {
            return rule.isSignalFrame() && callerFloor < stack.start();
        }
        boolean hasMadeNoCall = arch.linkRegister() >= 0 && knows(arch.linkRegister());
        return hasMadeNoCall || rule.returnAddress().kind() == RegisterRule.Kind.VALUE;
    }

    /** Moves to the caller that was just found. Most stacks need only the stack and frame pointers. */
    void moveToCaller(Rule rule, long address, boolean tracksAll) {
        long found = rule.stackPointer().kind() == RegisterRule.Kind.UNKNOWN ? 0 : 1L << stackPointer;
        found |= restore(framePointer, rule.framePointer());
        if (tracksAll || rule.isSignalFrame()) {
            found |= restoreOthers(rule);
        }
        spare[stackPointer] = callerFloor;
        spare[arch.programCounter()] = address;
        long[] callers = spare;
        spare = registers;
        registers = callers;
        known = found | 1L << arch.programCounter();
        floor = callerFloor;
    }

    private long restoreOthers(Rule rule) {
        long found = 0;
        for (int register = 0; register < registers.length; register++) {
            boolean isSpentLink = register == arch.linkRegister() && !rule.isSignalFrame();
            if (register != stackPointer && register != framePointer && !isSpentLink) {
                found |= restore(register, rule.register(register));
            }
        }
        return found;
    }

    /** Returns the register's bit if the caller's value is known. */
    private long restore(int register, RegisterRule location) {
        failure = null;
        if (location.kind() != RegisterRule.Kind.UNCHANGED) {
            spare[register] = evaluate(location);
            if (failure == null) {
                return 1L << register;
            }
            // Go on arm64 keeps its frame record just below the stack pointer, and points to it.
            boolean isInUse = register == framePointer && missedAddress == registers[register];
            if (failure == Failure.OUTSIDE_COPY && (missedAddress >= stack.start() || isInUse)) {
                cutOff |= 1L << register;
                return 0;
            }
            // Tables go on naming a slot after it was popped. Only on Power is the frame released first.
            if (failure != Failure.OUTSIDE_COPY || !popsBeforeReleasing) {
                return 0;
            }
        }
        spare[register] = registers[register];
        return known & 1L << register;
    }

    private long evaluate(RegisterRule location) {
        RegisterRule.Kind kind = location.kind();
        if (kind != RegisterRule.Kind.VALUE && kind != RegisterRule.Kind.SAVED) {
            return evaluateRare(location);
        }
        long sum = (location.base() == RegisterRule.CFA ? cfa : register(location.base())) + location.offset();
        if (kind == RegisterRule.Kind.VALUE) {
            return sum;
        }
        return stack.holds(sum, wordSize) ? stack.word(sum) + location.addend() : miss(sum);
    }

    private long evaluateRare(RegisterRule location) {
        if (!location.isComputed()) {
            return register(Architecture.NO_REGISTER);
        }
        try {
            long value = expressions.evaluate(location.expression(), cfa) & wordMask;
            return location.kind() == RegisterRule.Kind.COMPUTED_SAVED ? memory(value, wordSize) : value;
        } catch (DamagedInputException e) {
            failure = failure == null ? Failure.NONSENSE : failure;
            return 0;
        }
    }

    private long register(int register) {
        if (register >= 0 && knows(register)) {
            return registers[register];
        }
        if (register >= 0 && (cutOff >>> register & 1) != 0) {
            return miss(stack.end());
        }
        if (failure == null) {
            failure = Failure.LOST_REGISTER;
            lostRegister = register;
        }
        return 0;
    }

    private long miss(long address) {
        if (failure == null) {
            failure = Failure.OUTSIDE_COPY;
            missedAddress = address;
        }
        return 0;
    }

    @Override
    public int wordSize() {
        return wordSize;
    }

    @Override
    public long dwarfRegister(long number) {
        return register(arch.register(number));
    }

    @Override
    public long memory(long address, int size) {
        return stack.holds(address, size) ? stack.unsigned(address, size) : miss(address);
    }
}
