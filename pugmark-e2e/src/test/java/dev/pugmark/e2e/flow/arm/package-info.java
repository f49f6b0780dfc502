/** Tests of hardware traces, through the command line. */
@NullMarked
package dev.pugmark.e2e.flow.arm;

import org.jspecify.annotations.NullMarked;
