/** Opens events on threads and CPUs, falls back where the kernel refuses, and says why it refused. */
@NullMarked
package dev.pugmark.linux.open;

import org.jspecify.annotations.NullMarked;
