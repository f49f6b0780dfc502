/** Reads the table that Go's runtime keeps of its functions, which stripping leaves in place. */
@NullMarked
package dev.pugmark.binary.go;

import org.jspecify.annotations.NullMarked;
