package dev.pugmark.export;

import dev.pugmark.PugmarkException;
import dev.pugmark.export.page.FlameGraph;
import dev.pugmark.export.page.Viewer;
import dev.pugmark.export.stacks.Export;
import dev.pugmark.export.stacks.Request;
import dev.pugmark.export.tools.Firefox;
import dev.pugmark.export.tools.Folded;
import dev.pugmark.export.tools.Perfetto;
import dev.pugmark.export.tools.Pprof;
import dev.pugmark.export.tools.Speedscope;
import java.util.Locale;
import java.util.StringJoiner;

/** The forms in which a recording can be exported. */
public enum Format {
    HTML,
    FLAMEGRAPH,
    FOLDED,
    PPROF,
    FIREFOX,
    PERFETTO,
    SPEEDSCOPE;

    public static Format named(String name) {
        StringJoiner known = new StringJoiner(", ");
        for (Format format : values()) {
            if (format.name().equalsIgnoreCase(name)) {
                return format;
            }
            known.add(format.name().toLowerCase(Locale.ROOT));
        }
        throw new PugmarkException("the format '" + name + "' is not supported; choose from " + known
                + ", parquet, lcov, llvm-sample, bolt, autofdo");
    }

    /** Whether it would garble a terminal. */
    public boolean isBinary() {
        return this == PPROF || this == PERFETTO;
    }

    /** Whether it may read its input more than once, as it does for the calls of a trace. */
    public boolean needsPasses() {
        return this == HTML || this == PERFETTO;
    }

    public boolean isCompressed() {
        return this == PPROF;
    }

    public Export read(Request request) {
        return switch (this) {
            case HTML -> new Viewer(request);
            case FLAMEGRAPH -> FlameGraph.of(request);
            case FOLDED -> Folded.of(request);
            case PPROF -> new Pprof(request);
            case FIREFOX -> new Firefox(request);
            case PERFETTO -> new Perfetto(request);
            case SPEEDSCOPE -> Speedscope.of(request);
        };
    }
}
