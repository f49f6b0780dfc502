/** Profiles for other tools and for browsers. */
@NullMarked
package dev.pugmark.export;

import org.jspecify.annotations.NullMarked;
