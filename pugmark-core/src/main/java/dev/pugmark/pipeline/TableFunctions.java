package dev.pugmark.pipeline;

import dev.pugmark.symbols.Symbol;
import dev.pugmark.symbols.SymbolTable;
import dev.pugmark.unwind.Functions;
import java.util.function.Supplier;

/** The extent of functions, from a symbol table that is read only if it is needed. */
record TableFunctions(Supplier<SymbolTable> symbols) implements Functions {
    @Override
    public long startOf(long linkAddress) {
        Symbol symbol = symbols.get().sizedAt(linkAddress);
        return symbol == null ? -1 : symbol.start();
    }

    @Override
    public long endOf(long linkAddress) {
        Symbol symbol = symbols.get().sizedAt(linkAddress);
        return symbol == null ? -1 : symbol.start() + symbol.size();
    }
}
