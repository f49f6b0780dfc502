/** Source lines and inlined functions from DWARF 2 to 5. Only what an address touches is parsed. */
@NullMarked
package dev.pugmark.binary.dwarf;

import org.jspecify.annotations.NullMarked;
