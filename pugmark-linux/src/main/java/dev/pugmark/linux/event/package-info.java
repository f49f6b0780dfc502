/** Event names, and the attrs that they stand for. */
@NullMarked
package dev.pugmark.linux.event;

import org.jspecify.annotations.NullMarked;
