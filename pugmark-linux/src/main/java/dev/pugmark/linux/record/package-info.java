/** The recorder: from options to open events, and from their rings to a perf.data stream. */
@NullMarked
package dev.pugmark.linux.record;

import org.jspecify.annotations.NullMarked;
