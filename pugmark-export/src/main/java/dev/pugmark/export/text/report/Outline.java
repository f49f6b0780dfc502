package dev.pugmark.export.text.report;

import static java.util.Objects.requireNonNull;

import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.analysis.report.Branch;
import dev.pugmark.analysis.report.FrameKey;
import dev.pugmark.analysis.report.ReportOptions;
import dev.pugmark.analysis.report.Row;
import dev.pugmark.analysis.report.SortKey;
import dev.pugmark.analysis.report.Splitter;
import dev.pugmark.analysis.report.Table;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.Printable;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.machine.image.Location;
import dev.pugmark.stack.frame.Frame;
import it.unimi.dsi.fastutil.ints.Int2LongOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The rows of a table, each of which unfolds into a tree of frames. All its texts are printable. */
public final class Outline {
    private static final int WIDEST_COLUMN = 28;

    private final NamedProfile<FrameKey> profile;
    private final ReportOptions options;
    private final Table table;
    private final Map<FrameKey, Location> locations;
    private final boolean callees;
    private final long total;
    private final Columns columns;
    private final int[][] paths;
    private final List<Node> rows = new ArrayList<>();
    private @Nullable Splitter splitter;

    Outline(
            NamedProfile<FrameKey> profile,
            ReportOptions options,
            Table table,
            Map<FrameKey, Location> locations,
            boolean callees,
            long total) {
        this.profile = profile;
        this.options = options;
        this.table = table;
        this.locations = locations;
        this.callees = callees;
        this.total = total;
        columns = new Columns(options, table.hasChildren(), total, table.rows(), WIDEST_COLUMN);
        paths = new int[profile.counts().size()][];
        for (Row row : table.rows()) {
            if (row.totalPeriod * 100.0 >= options.percentLimit * total) {
                rows.add(new Node(row, null, row.place));
            }
        }
    }

    public String titles() {
        return textOf(out -> columns.putTitles("", out));
    }

    public List<Node> rows() {
        return rows;
    }

    /** Of the rows' own samples. */
    public long samples() {
        return table.samples();
    }

    private static String textOf(Consumer<TextBuffer> writer) {
        TextBuffer out = new TextBuffer();
        writer.accept(out);
        return out.toString();
    }

    /** A row, or a frame under one. */
    public final class Node {
        private final Row row;
        private final @Nullable Branch branch;
        private final FrameKey place;
        private @Nullable List<Node> children;

        private Node(Row row, @Nullable Branch branch, int place) {
            this.row = row;
            this.branch = branch;
            this.place = profile.names().get(place);
        }

        /** With its numbers. */
        public String text() {
            return branch == null
                    ? textOf(out -> columns.putRow("", row, out))
                    : Numbers.padded(Numbers.percent(branch.period, total), 7, ' ') + "  " + Printable.of(branch.label);
        }

        /** Without its numbers: it tells the node from its siblings, also in a later profile. */
        public String name() {
            return branch == null ? String.join("  ", row.cells) : Printable.of(branch.label + "  " + place.image());
        }

        /** From 0 to 1. */
        public double share() {
            return total == 0 ? 0 : (double) (branch == null ? row.totalPeriod : branch.period) / total;
        }

        /** Somewhere in its code; null if it stands for no one piece of code. */
        public @Nullable Location location() {
            return branch == null && requireNonNull(place.cells()).isEmpty() ? null : locations.get(place);
        }

        public boolean standsFor(Frame frame) {
            FrameKey other = FrameKey.of(frame, options);
            return branch == null ? Objects.equals(other.cells(), place.cells()) : other.equals(place);
        }

        /** The thread with the most of it. */
        public int busiestThread() {
            Int2LongOpenHashMap periods = new Int2LongOpenHashMap();
            int busiest = row.context.tid();
            for (long item : items()) {
                int tid = profile.contextOf(Branch.entry(item)).tid();
                periods.addTo(tid, profile.counts().period(Branch.entry(item)));
                busiest = periods.get(tid) > periods.get(busiest) ? tid : busiest;
            }
            return busiest;
        }

        /** For a row this is not worked out, so it may unfold into nothing. */
        public boolean mayHaveChildren() {
            return (branch == null && children == null)
                    ? table.hasStacks()
                    : !children().isEmpty();
        }

        public List<Node> children() {
            if (children == null) {
                Splitter frames = splitter != null ? splitter : new Splitter(profile, paths);
                splitter = frames;
                // A row that is no one function, such as a thread, begins with the frames themselves.
                int step = callees ? 1 : -1;
                int distance = branch == null && !options.has(SortKey.SYMBOL) ? 0 : step;
                children = frames.split(items(), distance).stream()
                        .map(next -> new Node(row, next, frames.placeAt(next.items.getLong(0), 0)))
                        .toList();
            }
            return children;
        }

        private LongArrayList items() {
            return branch != null ? branch.items : table.stacksOf(row, callees, paths);
        }
    }
}
