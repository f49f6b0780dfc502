package dev.pugmark.sql.duckdb;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.text.Json;
import dev.pugmark.base.text.Printable;
import dev.pugmark.base.text.TextBuffer;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The ways in which a result is printed. */
public enum ResultFormat {
    TABLE,
    CSV,
    JSON;

    /** A table takes its widths from this many rows. */
    private static final int ROWS_MEASURED = 2000;

    /** One long name does not push the other rows off the screen; it is printed whole, and overflows. */
    private static final int WIDEST = 80;

    private static final String FORMULA_STARTS = "=+-@\uff1d\uff0b\uff0d\uff20";

    public static ResultFormat named(String name) {
        for (ResultFormat format : values()) {
            if (format.name().equalsIgnoreCase(name)) {
                return format;
            }
        }
        throw new PugmarkException("the format '" + name + "' is not supported; choose from table, csv, json");
    }

    void print(Result result, OutputStream out) throws SQLException {
        TextBuffer text = new TextBuffer();
        switch (this) {
            case TABLE -> printTable(result, text, out);
            case CSV -> printCsv(result, text, out);
            case JSON -> printJson(result, text, out);
        }
        text.flushTo(out);
    }

    private static void printTable(Result result, TextBuffer text, OutputStream out) throws SQLException {
        int count = result.names().size();
        int[] widths = new int[count];
        boolean[] isNumeric = new boolean[count];
        List<@Nullable Object[]> first = new ArrayList<>();
        first.add(result.names().toArray());
        @Nullable Object[] row = result.next();
        for (; row != null && first.size() < ROWS_MEASURED; row = result.next()) {
            first.add(row);
        }
        for (@Nullable Object[] cells : first) {
            for (int i = 0; i < count; i++) {
                widths[i] = Math.max(widths[i], Math.min(WIDEST, shown(cells[i]).length()));
                isNumeric[i] |= cells[i] instanceof Number || cells[i] instanceof Result.Address;
            }
        }
        first.add(1, Arrays.stream(widths).mapToObj("-"::repeat).toArray());
        for (@Nullable Object[] cells : first) {
            putAligned(cells, widths, isNumeric, text);
        }
        for (; row != null; row = result.next()) {
            putAligned(row, widths, isNumeric, text);
            text.flushIfLarge(out);
        }
    }

    private static void putAligned(@Nullable Object[] cells, int[] widths, boolean[] isNumeric, TextBuffer text) {
        for (int i = 0; i < cells.length; i++) {
            String cell = shown(cells[i]);
            int padding = Math.max(0, widths[i] - cell.length());
            text.repeat(' ', isNumeric[i] ? padding : 0).put(cell);
            if (i < cells.length - 1) {
                text.repeat(' ', isNumeric[i] ? 2 : padding + 2);
            }
        }
        text.put('\n');
    }

    private static void printCsv(Result result, TextBuffer text, OutputStream out) throws SQLException {
        for (@Nullable Object[] row = result.names().toArray(); row != null; row = result.next()) {
            for (int i = 0; i < row.length; i++) {
                if (i > 0) {
                    text.put(',');
                }
                if (row[i] instanceof Long number) {
                    text.decimal(number, 0);
                } else if (row[i] != null) {
                    text.put(row[i] instanceof Number ? shown(row[i]) : csvText(shown(row[i])));
                }
            }
            text.put('\n').flushIfLarge(out);
        }
    }

    /** A spreadsheet runs a cell that starts like a formula, even in quotes, unless an apostrophe comes first. */
    private static String csvText(String name) {
        String start = name.stripLeading();
        String cell = !start.isEmpty() && FORMULA_STARTS.indexOf(start.charAt(0)) >= 0 ? "'" + name : name;
        boolean needsQuotes =
                cell.isEmpty() || cell.indexOf(',') >= 0 || cell.indexOf(';') >= 0 || cell.indexOf('"') >= 0;
        return needsQuotes ? '"' + cell.replace("\"", "\"\"") + '"' : cell;
    }

    private static void printJson(Result result, TextBuffer text, OutputStream out) throws SQLException {
        Set<String> keys = new LinkedHashSet<>();
        for (String name : result.names()) {
            // A join can give two columns one name.
            String key = name;
            for (int copy = 1; !keys.add(key); copy++) {
                key = name + "_" + copy;
            }
        }
        text.put('[');
        String separator = "\n";
        Map<String, @Nullable Object> members = new LinkedHashMap<>();
        for (@Nullable Object[] row; (row = result.next()) != null; separator = ",\n") {
            int column = 0;
            for (String key : keys) {
                members.put(key, row[column++]);
            }
            text.put(separator).put(Json.of(members)).flushIfLarge(out);
        }
        text.put("\n]\n");
    }

    private static String shown(@Nullable Object value) {
        return switch (value) {
            case null -> "NULL";
            case BigDecimal number -> number.toPlainString();
            case Double number
            when Double.isFinite(number) && Math.abs(number) >= 1e7 && Math.abs(number) < 1e21 ->
                BigDecimal.valueOf(number).toPlainString();
            case List<?> items -> Json.of(items);
            case Map<?, ?> members -> Json.of(members);
            default -> Printable.of(value.toString());
        };
    }
}
