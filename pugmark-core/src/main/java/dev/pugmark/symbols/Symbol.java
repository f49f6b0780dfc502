package dev.pugmark.symbols;

import dev.pugmark.demangle.Demangler;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A named range of addresses. */
public final class Symbol {
    private final long start;
    private final long size;
    private final boolean sized;
    private final String rawName;
    private final @Nullable SymbolTable table;
    private @Nullable String name;

    /** @param sized false if the size is only the distance to the next symbol */
    public Symbol(long start, long size, boolean sized, String rawName) {
        this(start, size, sized, rawName, null);
    }

    Symbol(long start, long size, boolean sized, String rawName, @Nullable SymbolTable table) {
        this.table = table;
        this.start = start;
        this.size = size;
        this.sized = sized;
        this.rawName = rawName;
    }

    public long start() {
        return start;
    }

    public long size() {
        return size;
    }

    public boolean isSized() {
        return sized;
    }

    /** As in the table, before demangling. */
    public String rawName() {
        return rawName;
    }

    /** The raw names of all symbols that start here, this one included. They are read anew at each call. */
    public List<String> rawAliases() {
        return table == null ? List.of(rawName) : table.namesAt(start);
    }

    public String name() {
        String known = name;
        if (known == null) {
            known = readable(rawName);
            name = known; // A race only repeats the work.
        }
        return known;
    }

    /** Demangles as perf 7.2 does: C++ with its parameters, Rust without its hash. {@code @plt} and versions stay. */
    public static String readable(String raw) {
        if (!raw.startsWith("_Z") && !raw.startsWith("_R")) {
            return raw;
        }
        int suffix = raw.indexOf('@');
        String mangled = suffix < 0 ? raw : raw.substring(0, suffix);
        String name = isRust(mangled) ? Demangler.demangleName(mangled) : Demangler.demangle(mangled);
        return suffix < 0 ? name : name + raw.substring(suffix);
    }

    private static boolean isRust(String mangled) {
        int hash = mangled.lastIndexOf("17h");
        return mangled.startsWith("_R")
                || (hash > 0
                        && mangled.startsWith("E", hash + 19)
                        && (mangled.length() == hash + 20 || mangled.charAt(hash + 20) == '.'));
    }
}
