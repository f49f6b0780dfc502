package dev.pugmark.flow.calls;

import dev.pugmark.image.Location;
import dev.pugmark.symbols.Symbol;
import java.util.IdentityHashMap;
import java.util.function.Predicate;

/** Tells the function that the user named, by any of its aliases. A C++ function can be named without its parameters. */
public final class FunctionName implements Predicate<Location> {
    private final String name;
    private final IdentityHashMap<Symbol, Boolean> verdicts = new IdentityHashMap<>();
    private boolean wasSeen;

    public FunctionName(String name) {
        this.name = name;
    }

    @Override
    public boolean test(Location location) {
        Symbol symbol = location.symbol();
        boolean matches = symbol != null && verdicts.computeIfAbsent(symbol, this::isNamed);
        wasSeen |= matches;
        return matches;
    }

    public boolean wasSeen() {
        return wasSeen;
    }

    private boolean isNamed(Symbol symbol) {
        for (String raw : symbol.rawAliases()) {
            String readable = raw.equals(symbol.rawName()) ? symbol.name() : Symbol.readable(raw);
            if (raw.equals(name)
                    || readable.equals(name)
                    || readable.startsWith(name + "(")
                    || raw.startsWith(name + "@@")) {
                return true;
            }
        }
        return false;
    }
}
