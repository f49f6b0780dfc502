package dev.pugmark.binary.symbols;

import dev.pugmark.binary.demangle.Demangler;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A named range of addresses. */
public final class Symbol {
    private static final int MOST_FOLDED_SHOWN = 32;

    private final long start;
    private final long size;
    private final boolean sized;
    private final String rawName;
    private final @Nullable SymbolTable table;
    // These are immutable, so a race only repeats the work.
    private @Nullable String name;
    private @Nullable List<String> folded;
    private @Nullable Set<String> spellings;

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

    /** For a label inside a function whose size is known, that function; otherwise itself. */
    public Symbol enclosing() {
        Symbol around = sized || table == null ? null : table.sizedAt(start);
        return around == null ? this : around;
    }

    /** As in the table, before demangling. */
    public String rawName() {
        return rawName;
    }

    /** The raw names of all symbols that start here, this one included. They are read anew at each call. */
    public List<String> rawAliases() {
        return table == null ? List.of(rawName) : table.namesAt(start);
    }

    /** If several functions were folded into this code, a raw name of each; else none. Any of them may have run. */
    public List<String> foldedRawNames() {
        List<String> known = folded;
        if (known == null) {
            known = table == null ? List.of() : table.foldedAt(this);
            folded = known;
        }
        return known;
    }

    /** Whether a user's word names it: by any alias, raw or in one of its {@link Spellings}. */
    public boolean isCalled(String word) {
        return spellings().contains(word);
    }

    /** All the words for which {@link #isCalled} holds. */
    public Set<String> spellings() {
        Set<String> known = spellings;
        if (known == null) {
            Set<String> all = new HashSet<>(List.of(name()));
            for (String raw : rawAliases()) {
                all.add(raw);
                all.add(raw.contains("@@") ? raw.substring(0, raw.indexOf("@@")) : raw);
                all.add(Demangler.demangleName(raw));
                all.addAll(Spellings.of(readable(raw)));
            }
            known = Set.copyOf(all);
            spellings = known;
        }
        return known;
    }

    /** As {@link #name}, but not demangled. */
    public String mangledName() {
        return joined(UnaryOperator.identity());
    }

    /** Folded functions are named together, as {@code a | b}. */
    public String name() {
        String known = name;
        if (known == null) {
            known = foldedRawNames().isEmpty() ? readable(rawName) : joined(Symbol::readable);
            name = known;
        }
        return known;
    }

    private String joined(UnaryOperator<String> spelling) {
        List<String> all = foldedRawNames().isEmpty() ? List.of(rawName) : foldedRawNames();
        return all.stream().limit(MOST_FOLDED_SHOWN).map(spelling).collect(Collectors.joining(" | "))
                + (all.size() > MOST_FOLDED_SHOWN ? " | [" + (all.size() - MOST_FOLDED_SHOWN) + " more]" : "");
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

    static boolean isRust(String mangled) {
        int hash = mangled.lastIndexOf("17h");
        return mangled.startsWith("_R")
                || (hash > 0
                        && mangled.startsWith("E", hash + 19)
                        && (mangled.length() == hash + 20 || mangled.charAt(hash + 20) == '.'));
    }
}
