/** Tests of hardware traces, through the command line. */
@NullMarked
package dev.pugmark.cli.flow.arm;

import org.jspecify.annotations.NullMarked;
