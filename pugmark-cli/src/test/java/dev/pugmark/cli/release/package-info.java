/** What a release promises: its flags, the output that programs read, the files that it wrote, and other systems. */
@NullMarked
package dev.pugmark.cli.release;

import org.jspecify.annotations.NullMarked;
