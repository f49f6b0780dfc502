package dev.pugmark.binary.dwarf;

import org.jspecify.annotations.Nullable;

/**
 * A place in one function, as a compiler's sample profile names it.
 *
 * @param function the linkage name where there is one, else the plain name
 * @param firstLine where the function is declared; 0 if unknown
 * @param discriminator as it is stored
 */
public record CompilerPosition(@Nullable String function, int firstLine, int line, int discriminator) {}
