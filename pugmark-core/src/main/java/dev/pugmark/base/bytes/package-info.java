/** Bounds-checked access to untrusted bytes, and the one way that files are opened. */
@NullMarked
package dev.pugmark.base.bytes;

import org.jspecify.annotations.NullMarked;
