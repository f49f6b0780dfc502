package dev.pugmark.stack.frame;

import dev.pugmark.base.text.Execution;
import dev.pugmark.binary.dwarf.SourcePosition;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Location;
import dev.pugmark.stack.unwind.StackEnd;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A frame of a stack, before it is given the name that one output wants. {@link #at} is the one maker of code's frames. */
public sealed interface Frame {
    /** Null if it has no name. */
    @Nullable
    String function();

    /** The function; without one, the binary in brackets, so that its unnamed code adds up. */
    String displayName();

    /** The frames at a location, innermost first: with {@code inline}, each inlined function, and then the real one. */
    static List<Code> at(Location location, boolean inline) {
        if (location.execution() != null) {
            return List.of(new Method(location));
        }
        List<String> inlined = inline ? location.inlined() : List.of();
        Code[] frames = new Code[inlined.size() + 1];
        for (int depth = 0; depth < inlined.size(); depth++) {
            frames[depth] = new Inlined(location, depth, inlined.get(depth));
        }
        frames[inlined.size()] = new Native(location, inlined.size());
        return List.of(frames);
    }

    /** The real function at a location, whatever was inlined into it. */
    static Code hostAt(Location location) {
        return at(location, false).getFirst();
    }

    /** A frame that is somewhere in an image. */
    sealed interface Code extends Frame {
        Location location();

        /** How many inlined functions inside it were expanded. */
        int depth();

        default boolean isInlined() {
            return this instanceof Inlined;
        }

        /** Also true of a runtime's method, which stays one function to reports however it ran. */
        default boolean ranInlined() {
            return isInlined() || location().execution() == Execution.INLINED;
        }

        @Override
        default @Nullable String function() {
            Symbol symbol = location().symbol();
            return symbol == null ? null : symbol.name();
        }

        @Override
        default String displayName() {
            String function = function();
            String image = location().image().shortName();
            return function != null ? function : image.startsWith("[") ? image : "[" + image + "]";
        }

        /** The function; without a name, where it starts in its binary, as objdump and addr2line take it. */
        default String nameOrStart() {
            long start = function() == null ? location().functionStart() : -1;
            return start == -1
                    ? displayName()
                    : "[" + location().image().shortName() + "+0x" + Long.toHexString(start) + "]";
        }

        default @Nullable SourcePosition source() {
            return location().source(depth());
        }
    }

    // The records have their own equals, since the one that is linked at run time slows the start.

    /** A function in machine code. */
    record Native(Location location, int depth) implements Code {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Native frame && location == frame.location && depth == frame.depth;
        }

        @Override
        public int hashCode() {
            return location.id() * 31 + depth;
        }
    }

    /** A function that the compiler put into the next frame's. */
    record Inlined(Location location, int depth, String function) implements Code {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Inlined frame && location == frame.location && depth == frame.depth;
        }

        @Override
        public int hashCode() {
            return location.id() * 31 + depth;
        }
    }

    /** A runtime's method and line, which have no address of their own. */
    record Method(Location location) implements Code {
        @Override
        public int depth() {
            return 0;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Method frame && location == frame.location;
        }

        @Override
        public int hashCode() {
            return location.id();
        }
    }

    /** No code: the root of the stacks that were cut for one reason, which keeps them apart from the complete ones. */
    record Marker(StackEnd reason) implements Frame {
        @Override
        public String function() {
            return displayName();
        }

        @Override
        public String displayName() {
            return "[incomplete: " + reason.label() + "]";
        }
    }
}
