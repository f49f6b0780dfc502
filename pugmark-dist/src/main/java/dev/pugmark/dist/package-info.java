/** Steps of the build and of packaging. No command loads them. */
@NullMarked
package dev.pugmark.dist;

import org.jspecify.annotations.NullMarked;
