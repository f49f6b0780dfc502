package dev.pugmark.stack.code;

import static dev.pugmark.stack.code.Values.UNKNOWN;

import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.FrameChain;
import dev.pugmark.binary.arch.RegisterRule;
import dev.pugmark.binary.arch.Rule;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The registers and stack slots at one instruction, in terms of the function's entry. Only slots that hold the return
 * address or the caller's frame or stack pointer are followed: the ABI keeps other code from writing to those.
 */
final class FrameState implements Registers {
    private static final long NOWHERE = Long.MIN_VALUE;
    private static final int MAX_SLOTS = 8;

    /** {@code offset} is from the stack pointer at entry. */
    private record Slot(long offset, long value) {}

    private final Architecture arch;
    private final long[] registers;
    private final List<Slot> slots;
    private boolean hasBackChain;

    /** The state at a function's first instruction. */
    FrameState(Architecture arch) {
        this.arch = arch;
        registers = new long[arch.registerCount()];
        slots = new ArrayList<>();
        set(arch.stackPointer(), callerStackPointer());
        set(arch.framePointer(), callerFramePointer());
        if (arch.linkRegister() == Architecture.NO_REGISTER) {
            store(callerStackPointer(), returnAddress());
        } else {
            set(arch.linkRegister(), returnAddress());
        }
    }

    FrameState(FrameState other) {
        arch = other.arch;
        registers = other.registers.clone();
        slots = new ArrayList<>(other.slots);
        hasBackChain = other.hasBackChain;
    }

    @Override
    public long get(int register) {
        return registers[register];
    }

    @Override
    public void set(int register, long value) {
        registers[register] = value;
    }

    @Override
    public void store(long address, long value) {
        if (!isOnStack(address)) {
            return;
        }
        int existing = indexOfSlot(Values.offset(address));
        if (existing >= 0) {
            slots.remove(existing);
        }
        boolean matters = value == returnAddress() || value == callerFramePointer() || value == callerStackPointer();
        if (matters && slots.size() < MAX_SLOTS) {
            slots.add(new Slot(Values.offset(address), value));
        }
        if (value == callerStackPointer()) {
            for (FrameChain chain : arch.chains()) {
                // Power's stdu stores the link before it moves the stack pointer.
                hasBackChain |= Values.offset(address) < chain.linkOffset()
                        && (Values.offset(address) < 0 || address == Values.plus(stackPointer(), chain.linkOffset()));
            }
        }
    }

    @Override
    public long load(long address) {
        int index = isOnStack(address) ? indexOfSlot(Values.offset(address)) : -1;
        return index < 0 ? UNKNOWN : slots.get(index).value;
    }

    /** Leaves what is sure to survive a call. */
    void call() {
        for (int register = 0; register < registers.length; register++) {
            if (register != arch.stackPointer() && register != arch.framePointer()) {
                forget(register);
            }
        }
    }

    /** Keeps what also holds in the other state, and tells whether anything was lost. */
    boolean intersect(FrameState other) {
        boolean changed = hasBackChain && !other.hasBackChain;
        hasBackChain &= other.hasBackChain;
        for (int register = 0; register < registers.length; register++) {
            if (registers[register] != other.registers[register] && registers[register] != UNKNOWN) {
                forget(register);
                changed = true;
            }
        }
        for (int i = slots.size() - 1; i >= 0; i--) {
            Slot slot = slots.get(i);
            if (other.load(Values.plus(callerStackPointer(), slot.offset)) != slot.value) {
                slots.remove(i);
                changed = true;
            }
        }
        return changed;
    }

    /** Whether compiled code could not reach one instruction in both states. */
    boolean contradicts(FrameState other) {
        return stackPointer() != other.stackPointer()
                && ((knowsStackPointer() && other.knowsStackPointer())
                        || get(arch.framePointer()) != other.get(arch.framePointer()));
    }

    boolean knowsStackPointer() {
        return isOnStack(stackPointer());
    }

    boolean hasNoFrame() {
        return stackPointer() == callerStackPointer();
    }

    boolean isAboveEntry() {
        return knowsStackPointer() && Values.offset(stackPointer()) > 0;
    }

    boolean hasSavedReturnAddress() {
        return slotOf(returnAddress()) != NOWHERE;
    }

    @Override
    public long backChain() {
        return hasBackChain ? callerStackPointer() : UNKNOWN;
    }

    /** Null where the frame or the return address has been lost sight of. */
    @Nullable
    CodeRule rule() {
        boolean isLinked = isLinked();
        boolean prefersFramePointer = isLinked && arch.chains().getFirst().kind() == FrameChain.Kind.FRAME_POINTER;
        int base = knowsStackPointer() && !prefersFramePointer ? arch.stackPointer() : arch.framePointer();
        RegisterRule returnAddress = locate(returnAddress(), arch.linkRegister());
        if (!isOnStack(get(base)) || returnAddress.kind() == RegisterRule.Kind.UNKNOWN) {
            return null;
        }
        return new CodeRule(
                ruleOn(base, returnAddress),
                isLinked,
                knowsStackPointer() && prefersFramePointer ? ruleOn(arch.stackPointer(), returnAddress) : null);
    }

    private Rule ruleOn(int base, RegisterRule returnAddress) {
        RegisterRule cfa = RegisterRule.value(base, arch.cfaAtEntry() - Values.offset(get(base)));
        RegisterRule framePointer = locate(callerFramePointer(), arch.framePointer());
        if (framePointer.equals(RegisterRule.value(arch.framePointer(), 0))) {
            framePointer = RegisterRule.UNCHANGED;
        }
        return new Rule(cfa, returnAddress, arch.callerStackPointer(), framePointer, 0);
    }

    private boolean isLinked() {
        for (FrameChain chain : arch.chains()) {
            long link = Values.plus(get(chain.register()), chain.linkOffset());
            boolean isLinked = chain.kind() == FrameChain.Kind.FRAME_POINTER
                    ? load(link) == callerFramePointer() && load(Values.plus(link, arch.wordSize())) == returnAddress()
                    : (link == UNKNOWN ? backChain() : load(link)) == callerStackPointer() && hasSavedReturnAddress();
            if (isLinked) {
                return true;
            }
        }
        return false;
    }

    private RegisterRule locate(long value, int usualRegister) {
        long slot = slotOf(value);
        if (slot != NOWHERE) {
            return RegisterRule.saved(RegisterRule.CFA, slot - arch.cfaAtEntry());
        }
        if (usualRegister >= 0 && get(usualRegister) == value) {
            return RegisterRule.value(usualRegister, 0);
        }
        for (int register = 0; register < registers.length; register++) {
            if (get(register) == value) {
                return RegisterRule.value(register, 0);
            }
        }
        return RegisterRule.UNKNOWN;
    }

    /** Slots below the stack pointer do not count: a stack copy does not hold them. */
    private long slotOf(long value) {
        for (Slot slot : slots) {
            if (slot.value == value && (!knowsStackPointer() || slot.offset >= Values.offset(stackPointer()))) {
                return slot.offset;
            }
        }
        return NOWHERE;
    }

    private int indexOfSlot(long offset) {
        int index = slots.size() - 1;
        while (index >= 0 && slots.get(index).offset != offset) {
            index--;
        }
        return index;
    }

    private boolean isOnStack(long value) {
        return Values.isBasedOn(value, arch.stackPointer());
    }

    private long stackPointer() {
        return get(arch.stackPointer());
    }

    private long returnAddress() {
        return Values.atEntry(arch.programCounter());
    }

    private long callerStackPointer() {
        return Values.atEntry(arch.stackPointer());
    }

    private long callerFramePointer() {
        return Values.atEntry(arch.framePointer());
    }
}
