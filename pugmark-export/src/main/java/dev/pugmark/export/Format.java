package dev.pugmark.export;

import dev.pugmark.PugmarkException;
import java.io.OutputStream;
import java.util.Locale;
import java.util.StringJoiner;

/** The forms in which a profile can be exported. */
public enum Format {
    FOLDED,
    FLAMEGRAPH;

    public static Format named(String name) {
        StringJoiner known = new StringJoiner(", ");
        for (Format format : values()) {
            if (format.name().equalsIgnoreCase(name)) {
                return format;
            }
            known.add(format.name().toLowerCase(Locale.ROOT));
        }
        throw new PugmarkException("the format '" + name + "' is not supported; choose from " + known);
    }

    public void write(Selection selection, OutputStream out) {
        switch (this) {
            case FOLDED -> Folded.write(selection, out);
            case FLAMEGRAPH -> FlameGraph.write(selection, out);
        }
    }
}
