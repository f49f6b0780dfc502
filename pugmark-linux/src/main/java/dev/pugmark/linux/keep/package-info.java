/** Keeps what will be gone when a recording is read: binaries, the vDSO and the kernel's symbols. */
@NullMarked
package dev.pugmark.linux.keep;

import org.jspecify.annotations.NullMarked;
