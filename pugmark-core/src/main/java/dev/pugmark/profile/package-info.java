/** Samples added up by call stack. */
@NullMarked
package dev.pugmark.profile;

import org.jspecify.annotations.NullMarked;
