package dev.pugmark.binary.dwarf;

import org.jspecify.annotations.Nullable;

/**
 * One row of a line table, for the link-time addresses up to {@code end}. A row is empty where the next has its address.
 *
 * @param file as in {@link SourcePosition}
 * @param line 0 for code that belongs to none
 * @param isStatement whether the compiler says that a statement begins here
 */
public record LineRow(long address, long end, @Nullable String file, int line, boolean isStatement) {}
