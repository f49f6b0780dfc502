/** Decides whether a file on this machine is the one that a recording means. */
@NullMarked
package dev.pugmark.machine.identity;

import org.jspecify.annotations.NullMarked;
