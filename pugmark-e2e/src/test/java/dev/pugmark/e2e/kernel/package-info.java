/** Tests of traces through a kernel that has patched itself. */
@NullMarked
package dev.pugmark.e2e.kernel;

import org.jspecify.annotations.NullMarked;
