/** The tables in an embedded DuckDB: queries, their printed results, and Parquet files. Nothing else uses DuckDB. */
@NullMarked
package dev.pugmark.sql.duckdb;

import org.jspecify.annotations.NullMarked;
