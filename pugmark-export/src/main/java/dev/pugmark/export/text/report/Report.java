package dev.pugmark.export.text.report;

import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.profile.ProfileKind;
import dev.pugmark.analysis.report.FrameKey;
import dev.pugmark.analysis.report.GraphOptions;
import dev.pugmark.analysis.report.ReportOptions;
import dev.pugmark.analysis.report.Row;
import dev.pugmark.analysis.report.Table;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.pass.Summary;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.records.SampleType;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** Prints a table for each event that has samples. */
public final class Report {
    private static final int WIDEST_COLUMN = 120;
    /** They take a twelfth of the heap. */
    private static final long STACKS_AT_A_TIME = Runtime.getRuntime().maxMemory() / Long.BYTES / 12;

    private final NamedProfile<FrameKey> profile;
    private final Summary summary;
    private final ReportOptions options;
    private final OutputStream stream;
    private final TextBuffer out = new TextBuffer();

    private Report(Profile profile, ReportOptions options, OutputStream stream) {
        this.profile = profile.named(frame -> FrameKey.of(frame, options));
        this.summary = profile.summary();
        this.options = options;
        this.stream = stream;
    }

    /** {@code profile} must have been made with the options' {@link ReportOptions#detail}. */
    public static void print(Profile profile, ReportOptions options, OutputStream stream) {
        new Report(profile, options, stream).print();
    }

    private void print() {
        if (!options.quiet) {
            out.put("#\n# Total Lost Samples: ")
                    .decimal(summary.losses().lost(), 0)
                    .put("\n#\n");
        }
        Set<Event> sampled = new HashSet<>();
        profile.contexts().forEach(context -> sampled.add(context.event()));
        for (Event event : summary.events()) {
            if (sampled.contains(event)) {
                print(event);
            }
        }
        out.flushTo(stream);
    }

    private void print(Event event) {
        boolean hasStacks = event.attr().samples(SampleType.CALLCHAIN | SampleType.STACK_USER);
        boolean children = options.children && hasStacks;
        Table table = new Table(profile, options, event, children);
        long total = options.relative ? table.period() : summary.quality().period(event);
        List<Row> rows = new ArrayList<>(table.rows());
        rows.removeIf(row -> row.totalPeriod * 100.0 < options.percentLimit * total);
        Columns columns = new Columns(options, children, total, rows, WIDEST_COLUMN);
        if (!options.quiet) {
            out.put("# Samples: ")
                    .put(abbreviated(table.samples()))
                    .put(" of event '")
                    .name(event.name())
                    .put("'\n");
            out.put(options.subject == ProfileKind.ACCESSES ? "# Total weight : " : "# Event count (approx.): ")
                    .unsigned(table.period(), 0, ' ')
                    .put("\n#\n");
            columns.putTitles("# ", out);
            out.put('\n');
            if (options.separator == null) {
                columns.putRule(out);
                out.put("\n#\n");
            }
        }
        if (hasStacks && options.graph.style() != GraphOptions.Style.NONE) {
            printWithGraphs(table, rows, columns, total);
        } else {
            for (Row row : rows) {
                print(row, columns);
            }
        }
        out.put("\n\n");
    }

    private void print(Row row, Columns columns) {
        out.flushIfLarge(stream);
        columns.putRow("  ", row, out);
        out.put('\n');
    }

    /** A stack counts in as many rows as it has frames, so only some rows have their stacks at a time. */
    private void printWithGraphs(Table table, List<Row> rows, Columns columns, long total) {
        GraphOptions style = options.graph;
        boolean callerFirst = Objects.requireNonNullElse(style.callerFirst(), table.hasChildren());
        double smallest =
                Math.max(options.percentLimit, style.style() == GraphOptions.Style.FRACTAL ? 0 : style.threshold());
        int[][] paths = new int[profile.counts().size()][];
        Graph graph = new Graph(profile, options, paths, callerFirst, total, out);
        for (int from = 0, to = 0; from < rows.size(); from = to) {
            List<Row> graphed = new ArrayList<>();
            for (long stacks = 0; to < rows.size() && stacks < STACKS_AT_A_TIME; to++) {
                if (rows.get(to).totalPeriod * 100.0 >= smallest * total) {
                    graphed.add(rows.get(to));
                    stacks += rows.get(to).entries;
                }
            }
            if (!graphed.isEmpty()) {
                table.collectStacks(graphed, callerFirst, paths);
            }
            for (Row row : rows.subList(from, to)) {
                print(row, columns);
                if (row.stacks != null) {
                    graph.print(row.stacks, row.totalPeriod);
                    row.stacks = null;
                }
            }
        }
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
