package dev.pugmark.analysis.profile;

import dev.pugmark.base.text.Printable;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Location;
import dev.pugmark.stack.frame.Frame;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A function as the exports name it, or what stands in for one at the root of a stack. Its texts are printable. */
public record FunctionLabel(String name, String binary, Kind kind) {
    /** What its colour says. */
    public enum Kind {
        NATIVE,
        KERNEL,
        JIT,
        INLINED,
        UNNAMED,
        /** The root of stacks that were cut. */
        INCOMPLETE,
        THREAD;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public static FunctionLabel of(Frame frame) {
        return switch (frame) {
            case Frame.Marker marker -> new FunctionLabel(marker.displayName(), "", Kind.INCOMPLETE);
            case Frame.Inlined inlined -> of(inlined, Kind.INLINED);
            case Frame.Code code ->
                of(
                        code,
                        code.function() == null
                                ? Kind.UNNAMED
                                : kindOf(code.location().image()));
        };
    }

    private static FunctionLabel of(Frame.Code code, Kind kind) {
        return new FunctionLabel(
                Printable.of(code.nameOrStart()),
                Printable.of(code.location().image().shortName()),
                kind);
    }

    /** The real function at a location, whatever was inlined into it. */
    public static FunctionLabel of(Location location) {
        return of(Frame.hostAt(location));
    }

    public static FunctionLabel ofThread(String comm) {
        return new FunctionLabel(Printable.of(comm), "", Kind.THREAD);
    }

    public static Kind kindOf(Image image) {
        return switch (image.kind()) {
            case KERNEL -> Kind.KERNEL;
            case GENERATED -> Kind.JIT;
            case USER -> Kind.NATIVE;
            case UNKNOWN -> Kind.UNNAMED;
        };
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof FunctionLabel routine
                && kind == routine.kind
                && name.equals(routine.name)
                && binary.equals(routine.binary);
    }

    @Override
    public int hashCode() {
        return (name.hashCode() * 31 + binary.hashCode()) * 31 + kind.hashCode();
    }
}
