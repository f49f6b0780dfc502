/** Intel Processor Trace: its packets, its clock, and the decoder that follows them through the code. */
@NullMarked
package dev.pugmark.trace.pt;

import org.jspecify.annotations.NullMarked;
