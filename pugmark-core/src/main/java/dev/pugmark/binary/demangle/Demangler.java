package dev.pugmark.binary.demangle;

/**
 * Demangles Itanium C++ and both Rust schemes. A symbol that is not mangled, cannot be parsed or would be absurdly
 * long comes back unchanged. A version or {@code @plt} after the symbol is kept. Safe for use by many threads.
 */
public final class Demangler {
    private static final String GLOBAL = "_GLOBAL_";

    private Demangler() {}

    /** Everything that the symbol says, as {@code c++filt} prints it. */
    public static String demangle(String symbol) {
        return demangle(symbol, true);
    }

    /**
     * The name alone, as {@code c++filt -p -i} and perf with libiberty print it: without parameters, return type, C++ clone suffix or Rust hash, and with
     * {@code std::string} and its like left short.
     */
    public static String demangleName(String symbol) {
        return demangle(symbol, false);
    }

    private static String demangle(String symbol, boolean full) {
        if (!symbol.startsWith("_Z") && !symbol.startsWith("_R") && !symbol.startsWith(GLOBAL)) {
            return symbol;
        }
        int version = symbol.indexOf('@');
        try {
            return version < 0
                    ? decode(symbol, full)
                    : decode(symbol.substring(0, version), full).concat(symbol.substring(version));
        } catch (Unreadable _) {
            return symbol;
        }
    }

    private static String decode(String symbol, boolean full) {
        if (symbol.startsWith("_R")) {
            return RustV0.demangle(symbol, full);
        }
        if (symbol.startsWith(GLOBAL)) {
            return staticInitializer(symbol);
        }
        String rust = RustLegacy.demangle(symbol, full);
        return rust != null ? rust : Printer.print(Parser.parse(symbol, full));
    }

    private static String staticInitializer(String symbol) {
        SymbolCursor in = new SymbolCursor(symbol, GLOBAL.length());
        Unreadable.unless("._$".indexOf(in.next()) >= 0);
        boolean constructs = in.accept("I_");
        Unreadable.unless((constructs || in.accept("D_")) && !in.atEnd());
        String key = in.rest();
        return (constructs ? "global constructors keyed to " : "global destructors keyed to ")
                .concat(key.startsWith("_Z") ? Printer.print(Parser.parse(key, true)) : key);
    }
}
