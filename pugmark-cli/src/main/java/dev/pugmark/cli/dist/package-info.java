/** Steps of the build and of packaging. No command loads them. */
@NullMarked
package dev.pugmark.cli.dist;

import org.jspecify.annotations.NullMarked;
