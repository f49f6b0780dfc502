package dev.pugmark.binary.symbols;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.binary.dwarf.DebugInfo;
import dev.pugmark.binary.elf.ElfFile;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Tells different functions that were given one piece of code from the aliases of one function. A symbol table shows
 * both alike. lld, gold and mold fold across a whole program; GCC and rustc do so within a unit.
 */
public final class FoldedFunctions {
    /** One of the symbols of one size at one address. */
    record Candidate(String raw, boolean isGlobal, boolean isWeak) {}

    private final ElfFile elf;
    private final @Nullable ElfFile debugFile;
    private final Supplier<Optional<DebugInfo>> debugInfo;

    public FoldedFunctions(ElfFile elf, @Nullable ElfFile debugFile, Supplier<Optional<DebugInfo>> debugInfo) {
        this.elf = elf;
        this.debugFile = debugFile;
        this.debugInfo = debugInfo;
    }

    /** A raw name for each function, in the order of their readable names; none if all are one function's. */
    List<String> among(List<Candidate> candidates, long address) {
        if (onePerFunction(candidates).size() < 2 || !isCode(address)) {
            return List.of();
        }
        boolean linkerFolds;
        Set<String> defined;
        try {
            linkerFolds = linkerFolds(elf) || (debugFile != null && linkerFolds(debugFile));
            Optional<DebugInfo> info = debugInfo.get();
            defined = info.isPresent() ? info.get().functionsDefined(address, linkerFolds) : null;
        } catch (DamagedInputException e) {
            // Those who ask for lines report it.
            linkerFolds = true;
            defined = null;
        }
        List<Candidate> functions = new ArrayList<>();
        for (Candidate candidate : candidates) {
            if (isFunction(candidate, defined, linkerFolds)) {
                functions.add(candidate);
            }
        }
        List<String> names = onePerFunction(functions);
        return names.size() < 2 ? List.of() : names;
    }

    private static boolean isFunction(Candidate candidate, @Nullable Set<String> defined, boolean linkerFolds) {
        String stem = stemOf(candidate.raw);
        boolean isLocal = !candidate.isGlobal && !candidate.isWeak;
        // rustc drops the debug information of what it folds, and g++ gives local functions no linkage name.
        if (Symbol.isRust(candidate.raw) || (stem.startsWith("_Z") && isLocal)) {
            return true;
        } else if (defined != null) {
            // An old version's name may be defined elsewhere, as another function.
            return defined.contains(stem) && (!candidate.raw.contains("@") || candidate.raw.contains("@@"));
        } else if (stem.startsWith("_Z")) {
            return linkerFolds || stem.startsWith("_ZN");
        }
        // C libraries make their aliases weak, or give them reserved names.
        return !candidate.isWeak && !stem.startsWith("_") && (linkerFolds || isLocal);
    }

    /** A constructor's variants, a symbol's versions and a function's clones read the same. */
    private static List<String> onePerFunction(List<Candidate> candidates) {
        Map<String, String> byName = new TreeMap<>();
        for (Candidate candidate : candidates) {
            String stem = Symbol.isRust(candidate.raw) ? candidate.raw : stemOf(candidate.raw);
            byName.putIfAbsent(Symbol.readable(stem), candidate.raw);
        }
        return List.copyOf(byName.values());
    }

    private static String stemOf(String raw) {
        for (int i = 1; i < raw.length(); i++) {
            if (raw.charAt(i) == '.' || raw.charAt(i) == '@') {
                return raw.substring(0, i);
            }
        }
        return raw;
    }

    private boolean isCode(long address) {
        return elf.sections().stream().anyMatch(section -> section.isExecutable() && section.contains(address));
    }

    /** No file says whether it did. GNU ld cannot, and leaves no mark. */
    private static boolean linkerFolds(ElfFile file) {
        Bytes comments = file.content(".comment");
        for (int at = 0; at < comments.length(); at = comments.indexOf('\0', at, comments.length()) + 1) {
            String comment = comments.string(at);
            if (comment.startsWith("Linker: ") || comment.startsWith("mold ")) {
                return true;
            }
        }
        return file.section(".note.gnu.gold-version") != null;
    }
}
