/** From records to samples with whole, named stacks, on all cores and in order. The only package with threads. */
@NullMarked
package dev.pugmark.pass;

import org.jspecify.annotations.NullMarked;
