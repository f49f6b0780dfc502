/** Works out, from an Intel PT trace and a vmlinux, where the kernel was loaded and how it had patched itself. */
@NullMarked
package dev.pugmark.trace.kernel;

import org.jspecify.annotations.NullMarked;
