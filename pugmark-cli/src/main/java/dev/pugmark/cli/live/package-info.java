/** The commands that talk to the running kernel. */
@NullMarked
package dev.pugmark.cli.live;

import org.jspecify.annotations.NullMarked;
