/** Tests of the viewer, diff and the exports. */
@NullMarked
package dev.pugmark.e2e.export;

import org.jspecify.annotations.NullMarked;
