package dev.pugmark.analysis.annotate;

import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Location;
import dev.pugmark.stack.frame.Frame;
import org.jspecify.annotations.Nullable;

/** The code of one function: {@code size} bytes of an image, from an offset as {@link Location} counts them. */
public record FunctionCode(Image image, long offset, long size) {
    /** A symbol without a size can seem to be of any length. */
    static final long MAX_SIZE = 1 << 20;

    /** From the symbol, else from the unwind table; null if neither has the location. */
    public static @Nullable FunctionCode around(Location location) {
        Symbol symbol = location.symbol();
        if (symbol != null) {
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

    public Location first() {
        return image.locate(offset);
    }

    public boolean contains(Location location) {
        return location.image() == image && Long.compareUnsigned(location.offset() - offset, size) < 0;
    }

    /** Not yet made printable. */
    public String name() {
        return new Frame.At(first(), 0, false).nameOrStart();
    }
}
