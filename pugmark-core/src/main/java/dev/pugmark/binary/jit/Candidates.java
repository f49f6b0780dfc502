package dev.pugmark.binary.jit;

import dev.pugmark.binary.symbols.Symbol;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Names generated code of which it cannot be known which of several functions it was. */
public final class Candidates {
    private static final int MOST_SHOWN = 8;

    private Candidates() {}

    /** One function with all their names, as {@code a | b}. */
    public static Symbol oneOf(List<Symbol> functions) {
        Set<String> names = new LinkedHashSet<>();
        functions.forEach(function -> names.add(function.name()));
        Symbol last = functions.getLast();
        if (names.size() == 1) {
            return last;
        }
        String shown = String.join(" | ", List.copyOf(names).subList(0, Math.min(names.size(), MOST_SHOWN)));
        String more = names.size() > MOST_SHOWN ? " | [" + (names.size() - MOST_SHOWN) + " more]" : "";
        return new Symbol(last.start(), last.size(), true, shown + more);
    }
}
