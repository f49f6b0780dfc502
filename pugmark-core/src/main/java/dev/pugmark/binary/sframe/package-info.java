/** The SFrame stack trace format, versions 1 to 3. */
@NullMarked
package dev.pugmark.binary.sframe;

import org.jspecify.annotations.NullMarked;
