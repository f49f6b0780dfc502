/** What the user should know about a result: what is missing or inferred, and what to do. */
@NullMarked
package dev.pugmark.base.finding;

import org.jspecify.annotations.NullMarked;
