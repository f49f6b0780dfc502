/** Chooses what goes into an archive. */
@NullMarked
package dev.pugmark.export.archive;

import org.jspecify.annotations.NullMarked;
