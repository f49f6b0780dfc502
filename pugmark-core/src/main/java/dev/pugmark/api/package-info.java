/** Reads recordings: start at {@link dev.pugmark.api.Recording}. */
@NullMarked
package dev.pugmark.api;

import org.jspecify.annotations.NullMarked;
