package dev.pugmark.export.stacks;

import dev.pugmark.image.Image;
import dev.pugmark.image.Location;
import dev.pugmark.model.Printable;
import dev.pugmark.profile.CodeFrame;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A function as the exports name it, or what stands in for one at the root of a stack. Its texts are printable. */
public record Routine(String name, String binary, Kind kind) {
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

    public static Routine of(CodeFrame frame) {
        if (!(frame instanceof CodeFrame.At at)) {
            return new Routine(frame.displayName(), "", Kind.INCOMPLETE);
        }
        Image image = at.location().image();
        Kind kind = at.isInlined() ? Kind.INLINED : at.function() == null ? Kind.UNNAMED : kindOf(image);
        return new Routine(Printable.of(at.nameOrStart()), Printable.of(image.shortName()), kind);
    }

    /** The real function at a location, whatever was inlined into it. */
    public static Routine of(Location location) {
        return of(new CodeFrame.At(location, 0, false));
    }

    public static Routine ofThread(String comm) {
        return new Routine(Printable.of(comm), "", Kind.THREAD);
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
        return other instanceof Routine routine
                && kind == routine.kind
                && name.equals(routine.name)
                && binary.equals(routine.binary);
    }

    @Override
    public int hashCode() {
        return (name.hashCode() * 31 + binary.hashCode()) * 31 + kind.hashCode();
    }
}
