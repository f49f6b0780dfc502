package dev.pugmark.export.text.report;

import dev.pugmark.analysis.report.ReportOptions;
import dev.pugmark.analysis.report.Row;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.TextBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Lays out the rows of a table. */
final class Columns {
    private record Column(String title, int minimumWidth, boolean isNumber, Function<Row, String> text) {}

    /** Remembers its last answer: rows come by size, so a long table has long runs of one share. */
    private static final class Percentages {
        private final long total;
        private long last;
        private String text;

        Percentages(long total) {
            this.total = total;
            text = Numbers.percent(0, total);
        }

        String of(long period) {
            if (period != last) {
                last = period;
                text = Numbers.percent(period, total);
            }
            return text;
        }
    }

    private final List<Column> columns = new ArrayList<>();
    private final @Nullable String separator;
    private final int[] widths;

    /** A cell longer than {@code widest} pushes the rest of its own row along, so that one C++ name does not widen them all. */
    Columns(ReportOptions options, boolean children, long total, List<Row> rows, int widest) {
        separator = options.separator;

        if (children) {
            Percentages totals = new Percentages(total);
            columns.add(new Column("Children", 8, true, row -> totals.of(row.totalPeriod)));
        }
        Percentages selves = new Percentages(total);
        columns.add(new Column(children ? "Self" : "Overhead", 8, true, row -> selves.of(row.selfPeriod)));
        if (options.showSamples) {
            columns.add(new Column("Samples", 12, true, row -> Long.toString(row.selfSamples)));
        }
        if (options.showPeriod) {
            columns.add(new Column("Period", 12, true, row -> Long.toUnsignedString(row.selfPeriod)));
        }
        for (int i = 0; i < options.keys.size(); i++) {
            int cell = i;
            columns.add(new Column(options.keys.get(i).title(), 0, false, row -> row.cells[cell]));
        }
        widths = new int[columns.size()];
        for (int i = 0; i < widths.length; i++) {
            Column column = columns.get(i);
            widths[i] = Math.max(column.minimumWidth(), column.title().length());
            for (int row = 0; row < rows.size() && !column.isNumber(); row++) {
                widths[i] = Math.max(
                        widths[i],
                        Math.min(widest, column.text().apply(rows.get(row)).length()));
            }
        }
    }

    void putTitles(String start, TextBuffer out) {
        put(start, Column::title, out);
    }

    void putRule(TextBuffer out) {
        for (int i = 0; i < widths.length; i++) {
            out.put(i == 0 ? "# " : "  ").repeat('.', widths[i]);
        }
    }

    void putRow(String start, Row row, TextBuffer out) {
        put(start, column -> column.text().apply(row), out);
    }

    private void put(String start, Function<Column, String> texts, TextBuffer out) {
        for (int i = 0; i < widths.length; i++) {
            String text = texts.apply(columns.get(i));
            if (separator != null) {
                // As in perf, a separator inside a name becomes a dot.
                out.put(i > 0 ? separator : start.strip().isEmpty() ? "" : start)
                        .put(columns.get(i).isNumber() ? text : text.strip().replace(separator, "."));
            } else if (columns.get(i).isNumber()) {
                out.put(i == 0 ? start : "  ")
                        .repeat(' ', widths[i] - text.length())
                        .put(text);
            } else {
                out.put("  ").put(text).repeat(' ', i == widths.length - 1 ? 0 : widths[i] - text.length());
            }
        }
    }
}
