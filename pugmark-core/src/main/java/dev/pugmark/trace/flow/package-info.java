/** What a processor executed, whichever kind of hardware trace told it: blocks of code, in order, and marks between them. */
@NullMarked
package dev.pugmark.trace.flow;

import org.jspecify.annotations.NullMarked;
