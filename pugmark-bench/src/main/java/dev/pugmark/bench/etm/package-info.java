/** CoreSight decoding beside OpenCSD. */
@NullMarked
package dev.pugmark.bench.etm;

import org.jspecify.annotations.NullMarked;
