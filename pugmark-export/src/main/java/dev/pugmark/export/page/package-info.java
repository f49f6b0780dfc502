/** The self-contained HTML page, and the data in it. */
@NullMarked
package dev.pugmark.export.page;

import org.jspecify.annotations.NullMarked;
