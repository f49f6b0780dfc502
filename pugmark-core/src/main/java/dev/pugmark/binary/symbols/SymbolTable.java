package dev.pugmark.binary.symbols;

import static java.util.Objects.requireNonNull;

import it.unimi.dsi.fastutil.longs.LongArrays;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.BiConsumer;
import java.util.function.IntFunction;
import java.util.function.ObjLongConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Symbols by address. Names are read and aliases chosen only for the symbols that are asked for. Thread-safe. */
public final class SymbolTable {
    public static final SymbolTable EMPTY = new Builder().build();

    /** Among aliases, the higher rank wins. */
    public static final int SIZED = 8;

    public static final int TYPED = 4;
    public static final int STRONG = 2;
    public static final int GLOBAL = 1;

    private final int[] order;
    /** For each place in the order, that of the sized symbol up to there which ends last; -1 if there is none. */
    private final int[] furthestReaching;

    private final long[] starts;
    private final long[] sizes;
    private final int[] ranks;
    private final long[] nameKeys;
    private final List<IntFunction<String>> nameSources;
    private final @Nullable Symbol[] made;
    private final @Nullable FoldedFunctions folding;

    private SymbolTable(Builder builder) {
        folding = builder.folding;
        starts = builder.starts;
        sizes = builder.sizes;
        ranks = builder.ranks;
        nameKeys = builder.nameKeys;
        nameSources = builder.nameSources;
        order = new int[builder.count];
        made = new Symbol[order.length];
        for (int i = 0; i < order.length; i++) {
            order[i] = i;
        }
        if (!builder.sorted) {
            LongArrays.radixSortIndirect(order, starts, 0, order.length, true);
        }
        furthestReaching = findFurthestReaching();
    }

    public boolean isEmpty() {
        return order.length == 0;
    }

    /** The innermost symbol that covers the address. */
    public @Nullable Symbol at(long address) {
        return find(address, false);
    }

    /** As {@link #at}, but only symbols whose size is known: no labels. */
    public @Nullable Symbol sizedAt(long address) {
        return find(address, true);
    }

    /** As {@link #sizedAt}, or else a function that is declared with no size, as those in assembly often are. */
    public @Nullable Symbol functionAt(long address) {
        Symbol sized = sizedAt(address);
        int last = firstAbove(address) - 1;
        boolean isDeclared = sized == null
                && last >= 0
                && IntStream.rangeClosed(firstAlias(last), last).anyMatch(i -> (ranks[order[i]] & TYPED) != 0);
        return isDeclared ? at(address) : sized;
    }

    /** The symbols that start from {@code from} on and before {@code to}. */
    public SymbolTable within(long from, long to) {
        Builder part = new Builder();
        for (int entry : order) {
            if (starts[entry] >= from && starts[entry] < to) {
                part.append(starts[entry], sizes[entry], ranks[entry], part.plainNames.size());
                part.plainNames.add(nameOf(entry));
            }
        }
        return part.build();
    }

    /** Gives the start and the end of each symbol, in order. */
    public void forEachExtent(BiConsumer<Long, Long> action) {
        for (int entry : order) {
            action.accept(starts[entry], starts[entry] + sizes[entry]);
        }
    }

    /** Gives each raw name with its address. */
    public void forEach(ObjLongConsumer<String> action) {
        for (int entry : order) {
            action.accept(nameOf(entry), starts[entry]);
        }
    }

    /** The start of the first symbol with this raw name. It reads the names in order, so ask for few. */
    public OptionalLong addressOf(String rawName) {
        for (int entry : order) {
            if (nameOf(entry).equals(rawName)) {
                return OptionalLong.of(starts[entry]);
            }
        }
        return OptionalLong.empty();
    }

    /** The raw names at the start of a symbol of this table. */
    synchronized List<String> namesAt(long start) {
        List<String> names = new ArrayList<>();
        for (int i = firstAbove(start) - 1; i >= 0 && starts[order[i]] == start; i--) {
            names.add(nameOf(order[i]));
        }
        return names;
    }

    /** See {@link Symbol#foldedRawNames}. */
    List<String> foldedAt(Symbol symbol) {
        int last = firstAbove(symbol.start()) - 1;
        if (folding == null || !symbol.isSized() || firstAlias(last) == last) {
            return List.of();
        }
        List<FoldedFunctions.Candidate> candidates = new ArrayList<>();
        for (int i = firstAlias(last); i <= last; i++) {
            int rank = ranks[order[i]];
            if ((rank & SIZED) != 0 && (rank & TYPED) != 0 && sizes[order[i]] == symbol.size()) {
                candidates.add(
                        new FoldedFunctions.Candidate(nameOf(order[i]), (rank & GLOBAL) != 0, (rank & STRONG) == 0));
            }
        }
        return folding.among(candidates, symbol.start());
    }

    private @Nullable Symbol find(long address, boolean onlySized) {
        int last = firstAbove(address) - 1;
        Symbol nearest = last < 0 ? null : bestAlias(last);
        if (nearest == null || (covers(nearest, address) && (nearest.isSized() || !onlySized))) {
            return nearest;
        }
        // A label or a nested symbol lies between the address and the start of its function.
        int outer = furthestReaching[last];
        Symbol around = outer < 0 ? null : bestAlias(firstAbove(starts[order[outer]]) - 1);
        return around != null && covers(around, address) ? around : null;
    }

    private static boolean covers(Symbol symbol, long address) {
        return Long.compareUnsigned(address - symbol.start(), symbol.size()) < 0;
    }

    private int[] findFurthestReaching() {
        int[] found = new int[order.length];
        int furthest = -1;
        long reach = Long.MIN_VALUE;
        for (int i = 0; i < order.length; i++) {
            int entry = order[i];
            if ((ranks[entry] & SIZED) != 0 && starts[entry] + sizes[entry] >= reach) {
                reach = starts[entry] + sizes[entry];
                furthest = i;
            }
            found[i] = furthest;
        }
        return found;
    }

    private int firstAbove(long address) {
        // Not Bisection: the quick compiler cannot inline its test, and this is the hottest search of most reports.
        int low = 0;
        for (int high = order.length; low < high; ) {
            int middle = (low + high) >>> 1;
            if (starts[order[middle]] <= address) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    private int firstAlias(int last) {
        int first = last;
        while (first > 0 && starts[order[first - 1]] == starts[order[last]]) {
            first--;
        }
        return first;
    }

    private synchronized Symbol bestAlias(int last) {
        Symbol best = made[last];
        if (best == null) {
            int bestRank = -1;
            int first = firstAlias(last);
            for (int i = first; i <= last; i++) {
                int entry = order[i];
                // Only a kernel has the names that change a rank.
                int rank = starts[entry] < 0 && first != last ? rankInKernel(entry) : ranks[entry];
                if (rank >= bestRank) {
                    Symbol alias = make(entry, last + 1);
                    if (best == null || rank > bestRank || isPlainer(alias.name(), best.name())) {
                        best = alias;
                        bestRank = rank;
                    }
                }
            }
            made[last] = best;
        }
        return requireNonNull(best);
    }

    /** A system call is named for the native ABI, and a thunk for its register, not for the array that begins with it. */
    private int rankInKernel(int entry) {
        String name = nameOf(entry);
        boolean fits = name.startsWith("__x64_sys_") || (name.startsWith("__x86_indirect_") && name.endsWith("_rax"));
        return ranks[entry] + (fits ? 2 * SIZED : 0);
    }

    private Symbol make(int entry, int next) {
        boolean sized = (ranks[entry] & SIZED) != 0;
        long toNext = next < order.length ? starts[order[next]] - starts[entry] : -1;
        long size = sized || Long.compareUnsigned(sizes[entry], toNext) < 0 ? sizes[entry] : toNext;
        return new Symbol(starts[entry], size, sized, nameOf(entry), this);
    }

    private String nameOf(int entry) {
        return nameSources.get((int) (nameKeys[entry] >>> 32)).apply((int) nameKeys[entry]);
    }

    /** perf's choice, so that the two tools print the same name: fewer leading underscores, then the longer name. */
    private static boolean isPlainer(String name, String other) {
        int difference = underscores(name) - underscores(other);
        return difference != 0 ? difference < 0 : name.length() > other.length();
    }

    private static int underscores(String name) {
        int count = 0;
        while (count < name.length() && name.charAt(count) == '_') {
            count++;
        }
        return count;
    }

    /** Gathers symbols in any order. */
    public static final class Builder {
        private long[] starts = {};
        private long[] sizes = {};
        private int[] ranks = {};
        private long[] nameKeys = {};
        private @Nullable FoldedFunctions folding;
        private int count;
        private boolean sorted = true;
        private final List<String> plainNames = new ArrayList<>();
        private final List<IntFunction<String>> nameSources = new ArrayList<>(List.of(plainNames::get));

        /** Makes room for this many more. */
        public void expect(int more) {
            starts = Arrays.copyOf(starts, count + more);
            sizes = Arrays.copyOf(sizes, count + more);
            ranks = Arrays.copyOf(ranks, count + more);
            nameKeys = Arrays.copyOf(nameKeys, count + more);
        }

        /** Without this, all symbols at one address are taken for aliases. */
        public void tellApartBy(FoldedFunctions judge) {
            folding = judge;
        }

        /** Sets where the names of the following {@link #add(long, long, int, int)} calls are read from. */
        public void namesFrom(IntFunction<String> source) {
            nameSources.add(source);
        }

        /** Without {@link #SIZED}, {@code size} is only an upper limit. */
        public void add(long start, long size, int rank, int nameKey) {
            append(start, size, rank, (long) (nameSources.size() - 1) << 32 | Integer.toUnsignedLong(nameKey));
        }

        public void add(long start, long size, String name) {
            append(start, size, SIZED | TYPED | STRONG | GLOBAL, plainNames.size());
            plainNames.add(name);
        }

        /** A symbol that reaches up to the next, but no farther than {@code limit}. */
        public void addLabel(long start, long limit, String name) {
            append(start, limit, TYPED | STRONG | GLOBAL, plainNames.size());
            plainNames.add(name);
        }

        int size() {
            return count;
        }

        public SymbolTable build() {
            return new SymbolTable(this);
        }

        private void append(long start, long size, int rank, long nameKey) {
            if (count == starts.length) {
                expect(Math.max(16, count));
            }
            sorted &= count == 0 || starts[count - 1] <= start;
            starts[count] = start;
            sizes[count] = size;
            ranks[count] = rank;
            nameKeys[count++] = nameKey;
        }
    }
}
