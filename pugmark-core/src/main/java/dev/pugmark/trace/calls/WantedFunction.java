package dev.pugmark.trace.calls;

import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Location;
import dev.pugmark.stack.frame.Frame;
import java.util.function.LongPredicate;

/**
 * Tells the function that the user named, by any of its aliases, and numbers its calls. A C++ function can be named without its
 * parameters. A call inside another call of the function is only a part of that.
 */
public final class WantedFunction {
    private final String name;
    private final boolean mayBeUnnamed;
    private final LongPredicate chosen;
    private long count;
    private long inner;

    /** {@code chosen} picks calls by their numbers. */
    public WantedFunction(String name, LongPredicate chosen) {
        this.name = name;
        this.chosen = chosen;
        mayBeUnnamed = name.contains("+0x");
    }

    boolean test(Location location) {
        Symbol symbol = location.symbol();
        return symbol != null
                ? symbol.isCalled(name)
                : mayBeUnnamed && nameOfUnnamed(location).equals(name);
    }

    /** How a call of code without a symbol is shown: by its function's start if that is known, else by where it was entered. */
    public static String nameOfUnnamed(Location entry) {
        return entry.functionStart() != -1
                ? Frame.hostAt(entry).nameOrStart()
                : entry.image().shortName() + "+0x" + Long.toHexString(entry.offset());
    }

    long nextNumber() {
        return ++count;
    }

    void countInner() {
        inner++;
    }

    /** How often it was entered inside one of its own calls. */
    public long inner() {
        return inner;
    }

    boolean isChosen(long number) {
        return chosen.test(number);
    }

    /** Its calls so far. */
    public long count() {
        return count;
    }

    /** Whether the name is that of code which makes no calls. */
    public boolean isThunk() {
        return Thunk.named(name) != null;
    }
}
