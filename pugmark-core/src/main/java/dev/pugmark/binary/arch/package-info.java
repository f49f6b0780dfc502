/** What differs between processors, as data: registers, frame layouts and signal frames. */
@NullMarked
package dev.pugmark.binary.arch;

import org.jspecify.annotations.NullMarked;
