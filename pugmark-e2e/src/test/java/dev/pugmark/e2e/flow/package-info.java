/** Tests of hardware traces, through the command line. */
@NullMarked
package dev.pugmark.e2e.flow;

import org.jspecify.annotations.NullMarked;
