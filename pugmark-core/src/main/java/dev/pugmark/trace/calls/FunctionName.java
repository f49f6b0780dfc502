package dev.pugmark.trace.calls;

import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Location;
import dev.pugmark.stack.frame.Frame;
import java.util.function.Predicate;

/** Tells the function that the user named, by any of its aliases. A C++ function can be named without its parameters. */
public final class FunctionName implements Predicate<Location> {
    private final String name;
    private boolean wasSeen;

    public FunctionName(String name) {
        this.name = name;
    }

    @Override
    public boolean test(Location location) {
        Symbol symbol = location.symbol();
        boolean matches = symbol != null
                ? symbol.isCalled(name)
                : name.startsWith("[") && Frame.hostAt(location).nameOrStart().equals(name);
        wasSeen |= matches;
        return matches;
    }

    public boolean wasSeen() {
        return wasSeen;
    }
}
