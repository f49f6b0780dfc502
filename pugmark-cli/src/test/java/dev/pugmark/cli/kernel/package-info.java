/** Tests of traces through a kernel that has patched itself. */
@NullMarked
package dev.pugmark.cli.kernel;

import org.jspecify.annotations.NullMarked;
