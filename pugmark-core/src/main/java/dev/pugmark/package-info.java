/** The one exception type of Pugmark. */
@NullMarked
package dev.pugmark;

import org.jspecify.annotations.NullMarked;
