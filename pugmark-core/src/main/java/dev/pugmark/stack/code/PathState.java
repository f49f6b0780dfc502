package dev.pugmark.stack.code;

import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.RegisterRule;
import dev.pugmark.binary.arch.Rule;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The registers and memory at one place on a path through the code, in terms of the path's start. */
final class PathState implements Registers {
    private record Store(long address, long value, @Nullable Store earlier) {}

    private final Architecture arch;
    private final long[] registers;
    private @Nullable Store stores;
    /** The stack pointer at the last call. A frame that calls is not empty, so it must return with a higher one. */
    private long atCall = Values.UNKNOWN;

    PathState(Architecture arch) {
        this.arch = arch;
        registers = new long[arch.registerCount()];
        Arrays.setAll(registers, Values::atEntry);
    }

    PathState(PathState other) {
        arch = other.arch;
        registers = other.registers.clone();
        stores = other.stores;
        atCall = other.atCall;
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
        if (Values.isInRegister(address)) {
            stores = new Store(address, value, stores);
        }
    }

    @Override
    public long load(long address) {
        for (Store store = stores; store != null; store = store.earlier) {
            if (store.address == address) {
                return store.value;
            }
        }
        return Values.loadedFrom(address);
    }

    void call() {
        atCall = get(arch.stackPointer());
        if (arch.linkRegister() >= 0) {
            forget(arch.linkRegister());
        }
    }

    /** Whether the link register, as it was at the start, has been stored relative to the stack pointer. */
    boolean hasStoredLink() {
        for (Store store = stores; store != null; store = store.earlier) {
            if (store.value == Values.atEntry(arch.linkRegister()) && isOnStack(store.address)) {
                return true;
            }
        }
        return false;
    }

    boolean hasLoweredStack() {
        return isOnStack(get(arch.stackPointer())) && isBelowStack(get(arch.stackPointer()));
    }

    boolean hasCalled() {
        return atCall != Values.UNKNOWN;
    }

    /** Whether the path has taken something off the stack, as before a tail call. */
    boolean hasLeftFrame() {
        long top = get(arch.stackPointer());
        return arch.linkRegister() >= 0
                ? Values.isLoaded(get(arch.linkRegister()))
                : top != atCall && Values.isInRegister(top) && Values.offset(top) > 0;
    }

    /** The rule at the path's start, if the function returns here; null if that makes no sense. */
    @Nullable
    Rule ruleByReturning() {
        long top = get(arch.stackPointer());
        long returnAddress = arch.linkRegister() < 0 ? load(top) : get(arch.linkRegister());
        long cfa = Values.plus(top, arch.cfaAtEntry());
        boolean isSaved = Values.isLoaded(returnAddress)
                && (Values.isLoaded(cfa)
                        || (Values.register(returnAddress) == Values.register(cfa)
                                && Values.offset(returnAddress) < Values.offset(cfa)));
        boolean isStillLinked = Values.isInRegister(returnAddress) && Values.offset(returnAddress) == 0;
        // After a call that never returns comes other code, which may well be a whole function.
        boolean ranIntoAnother =
                Values.register(atCall) == Values.register(top) && Values.offset(top) <= Values.offset(atCall);
        if (Values.register(cfa) < 0
                || isBelowStack(top)
                || isBelowStack(returnAddress)
                || ranIntoAnother
                || !(isSaved || isStillLinked)) {
            return null;
        }
        RegisterRule[] all = new RegisterRule[registers.length];
        Arrays.setAll(
                all,
                register -> get(register) == Values.atEntry(register) ? RegisterRule.UNCHANGED : locate(get(register)));
        return rule(locate(cfa), locate(returnAddress), all);
    }

    /** The rule here, if the path started at the function's entry; null if the frame has been lost sight of. */
    @Nullable
    Rule ruleSinceEntry(int frameBase) {
        int base = isOnStack(get(arch.stackPointer())) ? arch.stackPointer() : frameBase;
        RegisterRule returnAddress = arch.linkRegister() < 0
                ? RegisterRule.saved(RegisterRule.CFA, -arch.cfaAtEntry())
                : findEntryValue(arch.linkRegister());
        if (!isOnStack(get(base)) || Values.offset(get(base)) > 0 || returnAddress.equals(RegisterRule.UNKNOWN)) {
            return null;
        }
        RegisterRule[] all = new RegisterRule[registers.length];
        Arrays.setAll(all, this::findEntryValue);
        return rule(
                RegisterRule.value(base, arch.cfaAtEntry() - Values.offset(get(base))),
                returnAddress.equals(RegisterRule.UNCHANGED)
                        ? RegisterRule.value(arch.linkRegister(), 0)
                        : returnAddress,
                all);
    }

    /** The first slot that took it, since a later one may be a copy that is written over. */
    private RegisterRule findEntryValue(int register) {
        long value = Values.atEntry(register);
        long top = get(arch.stackPointer());
        RegisterRule found = get(register) == value ? RegisterRule.UNCHANGED : RegisterRule.UNKNOWN;
        for (Store store = stores; store != null; store = store.earlier) {
            long offset = Values.offset(store.address);
            if (store.value == value && isOnStack(store.address) && (!isOnStack(top) || offset >= Values.offset(top))) {
                found = RegisterRule.saved(RegisterRule.CFA, offset - arch.cfaAtEntry());
            }
        }
        return found;
    }

    /** On x86 the instructions' effects on the other registers are not followed. */
    private Rule rule(RegisterRule cfa, RegisterRule returnAddress, RegisterRule[] all) {
        return new Rule(
                cfa,
                returnAddress,
                arch.callerStackPointer(),
                all[arch.framePointer()],
                0,
                arch.linkRegister() < 0 ? null : all);
    }

    private static RegisterRule locate(long value) {
        if (Values.isLoaded(value)) {
            return RegisterRule.saved(Values.register(value), Values.offset(value));
        }
        return Values.isInRegister(value)
                ? RegisterRule.value(Values.register(value), Values.offset(value))
                : RegisterRule.UNKNOWN;
    }

    private boolean isOnStack(long value) {
        return Values.isBasedOn(value, arch.stackPointer());
    }

    private boolean isBelowStack(long value) {
        return Values.register(value) == arch.stackPointer() && Values.offset(value) < 0;
    }
}
