package dev.pugmark.sql;

/** One column of a {@link Table}. Its name needs no quotes in DuckDB or Spark. */
public record Column(String name, Type type) {}
