package dev.pugmark.sql.duckdb;

import dev.pugmark.PugmarkException;
import dev.pugmark.sql.Table;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** Turns what DuckDB says into one line, with the names that would have been right. */
final class QueryErrors {
    private static final Pattern WRONG_COLUMN =
            Pattern.compile("Binder Error: .*(Referenced column|column named|[Cc]olumn .* (does not exist|not found))");

    private QueryErrors() {}

    static PugmarkException explain(SQLException failure, String sql) {
        List<String> lines = String.valueOf(failure.getMessage())
                .lines()
                .map(String::strip)
                // What follows is the query again, with a mark under it.
                .takeWhile(line -> !line.startsWith("LINE "))
                .filter(line -> !line.isEmpty())
                .toList();
        String first = lines.isEmpty() ? "DuckDB failed" : lines.getFirst();
        String all = String.join(" ", lines);
        if (WRONG_COLUMN.matcher(first).find()) {
            String columns = columnsOfTablesIn(sql);
            all = columns.isEmpty() ? all : first + (first.endsWith("!") ? " " : ". ") + columns;
        } else if (first.startsWith("Catalog Error: Table with name")) {
            all = first + " The tables are " + Table.names();
        } else if (all.contains("/dev/null") && !sql.contains("/dev/null")) {
            all =
                    "extensions cannot be installed or loaded here. For those, use export --format parquet and DuckDB's own program";
        }
        return new PugmarkException(all, failure);
    }

    private static String columnsOfTablesIn(String sql) {
        List<String> words = List.of(sql.toLowerCase(Locale.ROOT).split("\\W+"));
        StringJoiner text = new StringJoiner("; ");
        for (Table table : Table.values()) {
            if (words.contains(table.sqlName())) {
                text.add(table.sqlName() + " has " + String.join(", ", table.columnNames()));
            }
        }
        return text.toString();
    }
}
