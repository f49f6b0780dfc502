/** What /proc and /sys say about this machine and this process. */
@NullMarked
package dev.pugmark.linux.host;

import org.jspecify.annotations.NullMarked;
