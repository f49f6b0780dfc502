/** Open events and their shared mappings: the counter page, the ring and the AUX area. */
@NullMarked
package dev.pugmark.linux.ring;

import org.jspecify.annotations.NullMarked;
