/** The file formats of other tools. */
@NullMarked
package dev.pugmark.export.tools;

import org.jspecify.annotations.NullMarked;
