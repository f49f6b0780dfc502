package dev.pugmark.stack.unwind;

import org.jspecify.annotations.Nullable;

/** One process's executable mappings at one moment. Immutable, so look-ups may be cached by its identity. */
public interface CodeMap {
    @Nullable
    CodeRegion regionAt(long address);
}
