package dev.pugmark.binary.dwarf;

import org.jspecify.annotations.Nullable;

/**
 * One function at a code address, with the source position inside it.
 *
 * @param function the linkage (mangled) name where there is one, else the plain name
 * @param file the path as the debug information gives it, joined with its folders
 * @param line 0 if unknown
 */
public record SourcePosition(
        @Nullable String function, @Nullable String file, int line) {}
