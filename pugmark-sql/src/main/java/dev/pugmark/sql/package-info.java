/** Recordings as tables: the one schema, and the rows of each table. It needs no query engine. */
@NullMarked
package dev.pugmark.sql;

import org.jspecify.annotations.NullMarked;
