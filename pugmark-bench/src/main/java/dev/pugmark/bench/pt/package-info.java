/** Intel PT decoding beside libipt and perf. */
@NullMarked
package dev.pugmark.bench.pt;

import org.jspecify.annotations.NullMarked;
