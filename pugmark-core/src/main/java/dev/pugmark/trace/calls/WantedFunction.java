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
    private final LongPredicate chosen;
    private long count;

    /** {@code chosen} picks calls by their numbers. */
    public WantedFunction(String name, LongPredicate chosen) {
        this.name = name;
        this.chosen = chosen;
    }

    boolean test(Location location) {
        Symbol symbol = location.symbol();
        return symbol != null
                ? symbol.isCalled(name)
                : name.startsWith("[") && Frame.hostAt(location).nameOrStart().equals(name);
    }

    long nextNumber() {
        return ++count;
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
