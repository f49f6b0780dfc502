/** What all exports share: the request, and a profile's functions, threads and stacks. */
@NullMarked
package dev.pugmark.export.stacks;

import org.jspecify.annotations.NullMarked;
