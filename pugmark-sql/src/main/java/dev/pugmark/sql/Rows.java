package dev.pugmark.sql;

import java.util.List;

/** A batch of rows, column by column, in the order in which the columns were asked for. */
public record Rows(int size, List<Values> columns) {
    public static final int CAPACITY = 1024;
}
