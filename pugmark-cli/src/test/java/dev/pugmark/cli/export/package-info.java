/** Tests of the viewer, diff and the exports. */
@NullMarked
package dev.pugmark.cli.export;

import org.jspecify.annotations.NullMarked;
