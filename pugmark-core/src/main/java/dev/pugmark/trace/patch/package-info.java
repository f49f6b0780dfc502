/** How an x86-64 kernel rewrites its own code: the sites that its tables list, and the text that each can have. */
@NullMarked
package dev.pugmark.trace.patch;

import org.jspecify.annotations.NullMarked;
