package dev.pugmark.analysis.profile;

import dev.pugmark.binary.dwarf.SourcePosition;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Location;
import org.jspecify.annotations.Nullable;

/** Source positions as perf words them. */
public final class SourceText {
    private SourceText() {}

    /** {@code file.c:12}; where that is not known, the nearest thing that is. */
    public static String line(Location location, @Nullable SourcePosition source) {
        if (source != null) {
            return file(source) + ":" + source.line();
        }
        Symbol symbol = location.symbol();
        return symbol != null ? symbol.name() + "+" + location.offsetInSymbol() : inImage(location);
    }

    public static String inImage(Location location) {
        return location.image().shortName() + "[" + Long.toHexString(location.offset()) + "]";
    }

    public static String file(@Nullable SourcePosition source) {
        String path = source == null ? null : source.file();
        return path == null ? "??" : path.substring(path.lastIndexOf('/') + 1);
    }
}
