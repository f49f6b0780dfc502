package dev.pugmark.analysis.annotate;

import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.image.Names;
import dev.pugmark.stack.frame.Frame;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The code of one function: {@code size} bytes of an image, from an offset as {@link Location} counts them. */
public record FunctionCode(Image image, long offset, long size) {
    /** A symbol without a size can seem to be of any length. */
    static final long MAX_SIZE = 1 << 20;

    private static final long LONGEST_SKIP = 64;
    private static final long LONGEST_INSTRUCTION = 15;

    /** From the symbol, else from the unwind table; null if neither has the location. */
    public static @Nullable FunctionCode around(Location location) {
        Symbol symbol = location.symbol();
        if (symbol != null && location.execution() != null) {
            return new FunctionCode(location.image(), symbol.start(), symbol.size());
        } else if (symbol != null) {
            long part = location.offsetInSymbol() & -MAX_SIZE;
            long rest = symbol.size() - part;
            return new FunctionCode(
                    location.image(),
                    location.offset() - location.offsetInSymbol() + part,
                    Long.compareUnsigned(rest, MAX_SIZE) < 0 ? rest : MAX_SIZE);
        }
        long start = location.functionStart();
        if (start == -1 || Long.compareUnsigned(location.address() - start, MAX_SIZE) >= 0) {
            return null;
        }
        long offset = location.offset() - (location.address() - start);
        long inside = 0;
        long outside = MAX_SIZE;
        while (outside - inside > 1) {
            long middle = (inside + outside) / 2;
            if (location.image().locate(offset + middle).functionStart() == start) {
                inside = middle;
            } else {
                outside = middle;
            }
        }
        return new FunctionCode(location.image(), offset, outside);
    }

    /** A dump has no functions, so each stretch of it that ran stands for one. */
    static Map<Location, FunctionCode> stretchesOfDumps(Set<Location> ran) {
        Map<Image, TreeMap<Long, Location>> dumps = new HashMap<>();
        for (Location location : ran) {
            if (location.image().names() instanceof Names.OfDump) {
                dumps.computeIfAbsent(location.image(), _ -> new TreeMap<>()).put(location.offset(), location);
            }
        }
        Map<Location, FunctionCode> stretches = new HashMap<>();
        dumps.forEach((image, places) -> {
            for (Long first = places.firstKey(), last = first; first != null; last = first) {
                for (Long next; (next = places.higherKey(last)) != null && next - last <= LONGEST_SKIP; ) {
                    last = next;
                }
                FunctionCode stretch = new FunctionCode(image, first, last - first + LONGEST_INSTRUCTION);
                places.subMap(first, true, last, true).values().forEach(place -> stretches.put(place, stretch));
                first = places.higherKey(last);
            }
        });
        return stretches;
    }

    public Location first() {
        return image.locate(offset);
    }

    public boolean contains(Location location) {
        return location.image() == image && Long.compareUnsigned(location.offset() - offset, size) < 0;
    }

    /** Not yet made printable. */
    public String name() {
        return Frame.hostAt(first()).nameOrStart();
    }
}
