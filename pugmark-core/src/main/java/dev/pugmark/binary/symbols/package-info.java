/** Tables from addresses to names, and the formats that they are read from. */
@NullMarked
package dev.pugmark.binary.symbols;

import org.jspecify.annotations.NullMarked;
