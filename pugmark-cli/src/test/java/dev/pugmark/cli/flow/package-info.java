/** Tests of hardware traces, through the command line. */
@NullMarked
package dev.pugmark.cli.flow;

import org.jspecify.annotations.NullMarked;
