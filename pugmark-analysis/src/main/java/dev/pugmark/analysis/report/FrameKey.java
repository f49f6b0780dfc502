package dev.pugmark.analysis.report;

import static java.util.Objects.requireNonNull;

import dev.pugmark.analysis.profile.SourceText;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Location;
import dev.pugmark.stack.frame.Frame;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A frame as a report sees it.
 *
 * @param cells its part of a row; null for the root of cut stacks, which is in graphs but has no row
 * @param label its text in a graph
 * @param image keeps equal labels of different binaries apart
 */
public record FrameKey(@Nullable List<String> cells, String label, String image, boolean isInlined) {
    public static FrameKey of(Frame frame, ReportOptions options) {
        if (!(frame instanceof Frame.Code at)) {
            return new FrameKey(null, requireNonNull(frame.function()), "", false);
        }
        String function = options.demangle ? at.function() : mangledName(at);
        List<String> cells = new ArrayList<>();
        for (SortKey key : options.keys) {
            if (key.ofFrame() != null) {
                cells.add(
                        key.name().equals(SortKey.SYMBOL.name())
                                ? SortKey.symbol(at, function)
                                : key.ofFrame().apply(at));
            }
        }
        return new FrameKey(
                List.copyOf(cells),
                label(at, function, options.graph.label()),
                at.location().image().shortName(),
                at.isInlined());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof FrameKey place
                && label.equals(place.label)
                && image.equals(place.image)
                && Objects.equals(cells, place.cells);
    }

    @Override
    public int hashCode() {
        return label.hashCode() * 31 + Objects.hashCode(cells);
    }

    private static @Nullable String mangledName(Frame.Code frame) {
        Location location = frame.location();
        Symbol symbol = location.symbol();
        return frame.isInlined()
                ? location.image().names().inlinedAt(location.address()).get(frame.depth())
                : symbol == null ? null : symbol.mangledName();
    }

    private static String label(Frame.Code frame, @Nullable String function, GraphOptions.Label kind) {
        Location location = frame.location();

        if (function == null && kind == GraphOptions.Label.FUNCTION && location.functionStart() != -1) {
            return frame.nameOrStart();
        } else if (function == null) {
            String hex = "0x" + Long.toHexString(location.offset());
            return location.image().kind() == Image.Kind.UNKNOWN
                    ? hex
                    : location.image().shortName() + "+" + hex;
        }
        String position = switch (kind) {
            case FUNCTION -> "";
            case ADDRESS -> " +" + location.offsetInSymbol();
            case SRCLINE ->
                frame.source() == null
                        ? " +" + location.offsetInSymbol()
                        : " " + SourceText.line(location, frame.source());
        };
        return function + position + (frame.isInlined() ? " (inlined)" : "");
    }
}
