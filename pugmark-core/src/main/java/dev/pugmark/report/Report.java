package dev.pugmark.report;

import dev.pugmark.model.Numbers;
import dev.pugmark.model.TextBuffer;
import dev.pugmark.perfdata.Event;
import dev.pugmark.pipeline.Summary;
import dev.pugmark.profile.NamedProfile;
import dev.pugmark.profile.Profile;
import dev.pugmark.profile.Subject;
import dev.pugmark.records.SampleType;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;

/** Prints a table for each event that has samples. */
public final class Report {
    /** A longer cell pushes the rest of its own row along, so that one C++ name does not widen them all. */
    private static final int WIDEST_COLUMN = 120;

    private record Column(String title, int minimumWidth, boolean isNumber, Function<Row, String> text) {}

    private final NamedProfile<Place> profile;
    private final Summary summary;
    private final ReportOptions options;
    private final OutputStream stream;
    private final TextBuffer out = new TextBuffer();

    private Report(Profile profile, ReportOptions options, OutputStream stream) {
        this.profile = profile.named(frame -> Place.of(frame, options));
        this.summary = profile.summary();
        this.options = options;
        this.stream = stream;
    }

    /** {@code profile} must have been made with the options' {@link ReportOptions#detail}. */
    public static void print(Profile profile, ReportOptions options, OutputStream stream) {
        new Report(profile, options, stream).print();
    }

    private void print() {
        if (!options.quiet()) {
            out.put("#\n# Total Lost Samples: ")
                    .decimal(summary.losses().lost(), 0)
                    .put("\n#\n");
        }
        Set<Event> sampled = new HashSet<>();
        profile.contexts().forEach(context -> sampled.add(context.event()));
        for (Event event : summary.data().header().events().list()) {
            if (sampled.contains(event)) {
                print(event);
            }
        }
        out.flushTo(stream);
    }

    private void print(Event event) {
        boolean hasStacks = event.attr().samples(SampleType.CALLCHAIN | SampleType.STACK_USER);
        boolean children = options.children() && hasStacks;
        Table table = new Table(profile, options, event, children);
        long total = options.relative() ? table.period() : summary.quality().period(event);
        List<Row> rows = new ArrayList<>(table.rows());
        rows.removeIf(row -> row.totalPeriod * 100.0 < options.percentLimit() * total);
        List<Column> columns = columns(children, total);
        int[] widths = widths(columns, rows);
        if (!options.quiet()) {
            out.put("# Samples: ")
                    .put(abbreviated(table.samples()))
                    .put(" of event '")
                    .name(event.name())
                    .put("'\n");
            out.put(options.subject() == Subject.ACCESSES ? "# Total weight : " : "# Event count (approx.): ")
                    .unsigned(table.period(), 0, ' ')
                    .put("\n#\n");
            printTitles(columns, widths);
        }
        Graph graph =
                hasStacks && options.graph().style() != GraphOptions.Style.NONE ? graph(table, children, total) : null;
        for (Row row : rows) {
            printLine("  ", columns, widths, column -> column.text().apply(row));
            if (graph != null && row.stacks != null) {
                graph.print(row.stacks, row.totalPeriod);
                row.stacks = null;
            }
            out.flushIfLarge(stream);
        }
        out.put("\n\n");
    }

    private Graph graph(Table table, boolean children, long total) {
        GraphOptions style = options.graph();
        boolean callerFirst = Objects.requireNonNullElse(style.callerFirst(), children);
        double smallest =
                Math.max(options.percentLimit(), style.style() == GraphOptions.Style.FRACTAL ? 0 : style.threshold());
        int[][] paths = table.collectStacks(row -> row.totalPeriod * 100.0 >= smallest * total, callerFirst);
        return new Graph(profile, options, paths, callerFirst, total, out);
    }

    private List<Column> columns(boolean children, long total) {
        List<Column> columns = new ArrayList<>();
        if (children) {
            columns.add(new Column("Children", 8, true, row -> Numbers.percent(row.totalPeriod, total)));
        }
        columns.add(new Column(children ? "Self" : "Overhead", 8, true, row -> Numbers.percent(row.selfPeriod, total)));
        if (options.showSamples()) {
            columns.add(new Column("Samples", 12, true, row -> Long.toString(row.selfSamples)));
        }
        if (options.showPeriod()) {
            columns.add(new Column("Period", 12, true, row -> Long.toUnsignedString(row.selfPeriod)));
        }
        for (int i = 0; i < options.keys().size(); i++) {
            int cell = i;
            columns.add(new Column(options.keys().get(i).title(), 0, false, row -> row.cells.get(cell)));
        }
        return columns;
    }

    private static int[] widths(List<Column> columns, List<Row> rows) {
        int[] widths = new int[columns.size()];
        for (int i = 0; i < widths.length; i++) {
            Column column = columns.get(i);
            widths[i] = Math.max(column.minimumWidth(), column.title().length());
            for (int row = 0; row < rows.size() && !column.isNumber(); row++) {
                widths[i] = Math.max(
                        widths[i],
                        Math.min(
                                WIDEST_COLUMN,
                                column.text().apply(rows.get(row)).length()));
            }
        }
        return widths;
    }

    private void printTitles(List<Column> columns, int[] widths) {
        printLine("# ", columns, widths, Column::title);
        if (options.separator() == null) {
            for (int i = 0; i < widths.length; i++) {
                out.put(i == 0 ? "# " : "  ").repeat('.', widths[i]);
            }
            out.put("\n#\n");
        }
    }

    private void printLine(String start, List<Column> columns, int[] widths, Function<Column, String> texts) {
        String separator = options.separator();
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
        out.put('\n');
    }

    private static String abbreviated(long count) {
        long value = count;
        int unit = 0;
        for (; value > 1000 && unit < 3; unit++) {
            value /= 1000;
        }
        return Long.toString(value) + " KMG".charAt(unit);
    }
}
