package dev.pugmark.stack.frame;

import dev.pugmark.binary.dwarf.SourcePosition;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Location;
import dev.pugmark.stack.unwind.StackEnd;
import org.jspecify.annotations.Nullable;

/** A frame of a profile, before it is given the name that one output wants. */
public sealed interface Frame {
    /** Null if it has no name. */
    @Nullable
    String function();

    /** The function; without one, the binary in brackets, so that its unnamed code adds up. */
    String displayName();

    /** A function at a location. {@code depth} counts the inlined functions inside it that were expanded. */
    record At(Location location, int depth, boolean isInlined) implements Frame {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof At at && location == at.location && depth == at.depth;
        }

        @Override
        public int hashCode() {
            return location.id() * 31 + depth;
        }

        @Override
        public @Nullable String function() {
            if (isInlined) {
                return location.inlined().get(depth);
            }
            Symbol symbol = location.symbol();
            return symbol == null ? null : symbol.name();
        }

        @Override
        public String displayName() {
            String function = function();
            String image = location.image().shortName();
            return function != null ? function : image.startsWith("[") ? image : "[" + image + "]";
        }

        /** The function; without a name, where it starts in its binary, as objdump and addr2line take it. */
        public String nameOrStart() {
            long start = function() == null ? location.functionStart() : -1;
            return start == -1
                    ? displayName()
                    : "[" + location.image().shortName() + "+0x" + Long.toHexString(start) + "]";
        }

        public @Nullable SourcePosition source() {
            return location.source(depth);
        }
    }

    /** The root of the stacks that were cut for one reason, which keeps them apart from the complete ones. */
    record CutRoot(StackEnd reason) implements Frame {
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
