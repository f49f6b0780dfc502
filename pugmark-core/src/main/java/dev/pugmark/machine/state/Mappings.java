package dev.pugmark.machine.state;

import dev.pugmark.base.bytes.HeapLimit;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** An address space as it changes. */
final class Mappings {
    private AddressSpace space = AddressSpace.EMPTY.replacing(0, 0, null);

    AddressSpace snapshot() {
        return space;
    }

    void copyFrom(Mappings other) {
        space = other.space;
    }

    /** The kernel does not report unmapping; a new mapping replaces whatever it overlaps. */
    void add(Mapping mapping) {
        if (mapping.start() != mapping.end()) {
            space = space.replacing(mapping.start(), mapping.end(), mapping);
            HeapLimit.MAPPINGS.check(space.mappings().size());
        }
    }

    void clear(long start, long end) {
        space = space.replacing(start, end, null);
    }

    void replaceAll(Function<Mapping, @Nullable Mapping> change) {
        space = space.changing(change);
    }

    void removeIf(Predicate<Mapping> gone) {
        space = space.changing(mapping -> gone.test(mapping) ? null : mapping);
    }
}
