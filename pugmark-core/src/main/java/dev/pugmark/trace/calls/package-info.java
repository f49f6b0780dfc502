/** Call stacks, rebuilt from the branches of a flow. */
@NullMarked
package dev.pugmark.trace.calls;

import org.jspecify.annotations.NullMarked;
