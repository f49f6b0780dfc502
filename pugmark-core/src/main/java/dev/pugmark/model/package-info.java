/** Small values that every layer shares. */
@NullMarked
package dev.pugmark.model;

import org.jspecify.annotations.NullMarked;
