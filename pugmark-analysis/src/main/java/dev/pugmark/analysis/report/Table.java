package dev.pugmark.analysis.report;

import dev.pugmark.analysis.profile.CallTree;
import dev.pugmark.analysis.profile.Context;
import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.base.text.Printable;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.records.SampleType;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The rows of one event, and the stacks behind them. */
public final class Table {
    private final NamedProfile<FrameKey> profile;
    private final ReportOptions options;
    private final Event event;
    private final boolean children;
    private final Zoom zoom;
    /** Numbers that are equal where the cells are: for each place, and for each context. */
    private final int[] placeCells;

    private final int[] contextCells;
    private final Long2ObjectOpenHashMap<Row> rowsByCells = new Long2ObjectOpenHashMap<>();
    /** For each place, the row that it last counted in and the context's cells then: most places have one row. */
    private final @Nullable Row[] lastRows;

    private final int[] lastContextCells;
    private final List<Row> rows = new ArrayList<>();
    private long samples;
    private long period;

    public Table(NamedProfile<FrameKey> profile, ReportOptions options, Event event, boolean children) {
        this(profile, options, event, children, Zoom.NONE);
    }

    public Table(NamedProfile<FrameKey> profile, ReportOptions options, Event event, boolean children, Zoom zoom) {
        this.zoom = zoom;
        this.profile = profile;
        this.options = options;
        this.event = event;
        this.children = children;
        placeCells = number(profile.names(), place -> zoom.allows(place) ? place.cells() : null);
        lastRows = new Row[placeCells.length];
        lastContextCells = new int[placeCells.length];
        contextCells = number(profile.contexts(), context -> cells(context, null));
        for (int entry = 0; entry < profile.counts().size(); entry++) {
            if (has(entry)) {
                count(entry);
            }
        }
        rows.sort(this::compare);
    }

    public boolean hasChildren() {
        return children;
    }

    public boolean hasStacks() {
        return event.attr().samples(SampleType.CALLCHAIN | SampleType.STACK_USER);
    }

    public List<Row> rows() {
        return rows;
    }

    public long samples() {
        return samples;
    }

    public long period() {
        return period;
    }

    /** Gives these rows their stacks, in one pass over all. Each entry's frames are put in {@code paths}, outermost first. */
    public void collectStacks(List<Row> wanted, boolean callerFirst, int[][] paths) {
        for (Row row : wanted) {
            row.stacks = new LongArrayList(row.entries);
            row.lastEntry = -1;
        }
        for (int entry = 0; entry < paths.length; entry++) {
            if (profile.contextOf(entry).event() == event
                    && (children
                            || row(entry, profile.tree().label(profile.counts().node(entry))).stacks != null)) {
                paths[entry] = paths[entry] != null ? paths[entry] : pathOf(entry);
                collect(entry, paths[entry], callerFirst);
            }
        }
    }

    /**
     * The stacks that count for one row, each at the row's outermost frame or else its innermost. Their frames are put
     * in {@code paths}.
     */
    public LongArrayList stacksOf(Row row, boolean outermost, int[][] paths) {
        LongArrayList items = new LongArrayList();
        long key = keyOf(row.entry, row.place);
        for (int entry = 0; entry < paths.length; entry++) {
            int found = -1;
            int leaf = has(entry) ? profile.counts().node(entry) : CallTree.ROOT;
            int end = leaf == CallTree.ROOT || children
                    ? beyond(leaf)
                    : profile.tree().parent(leaf);
            for (int node = leaf, depth = 0;
                    node != end && (outermost || found < 0);
                    node = profile.tree().parent(node), depth++) {
                found = keyOf(entry, profile.tree().label(node)) == key ? depth : found;
            }
            if (found >= 0) {
                paths[entry] = paths[entry] != null ? paths[entry] : pathOf(entry);
                items.add(Branch.item(entry, paths[entry].length - 1 - found));
            }
        }
        return items;
    }

    private boolean has(int entry) {
        return profile.contextOf(entry).event() == event && zoom.allows(profile.contextOf(entry));
    }

    /** The first node above a leaf that {@code --max-stack} leaves out. Inlined frames do not count. */
    private int beyond(int leaf) {
        int node = options.maxStack == Integer.MAX_VALUE ? CallTree.ROOT : leaf;
        for (int left = options.maxStack;
                left > 0 && node != CallTree.ROOT;
                node = profile.tree().parent(node)) {
            left -= profile.nameOf(node).isInlined() ? 0 : 1;
        }
        return node;
    }

    private int[] pathOf(int entry) {
        int leaf = profile.counts().node(entry);
        int[] path = profile.path(leaf);
        int end = beyond(leaf);
        return end == CallTree.ROOT ? path : Arrays.copyOfRange(path, profile.path(end).length, path.length);
    }

    private long keyOf(int entry, int place) {
        return (long) contextCells[profile.counts().context(entry)] << 32 | placeCells[place];
    }

    /** A row's own samples bring their whole stack; those of its callees, the part from the row's frame on. */
    private void collect(int entry, int[] path, boolean callerFirst) {
        int leaf = path.length - 1;
        give(row(entry, path[leaf]), entry, callerFirst ? 0 : leaf);
        for (int i = 0; children && i <= leaf; i++) {
            int position = callerFirst ? i : leaf - i;
            if (placeCells[path[position]] >= 0) {
                give(row(entry, path[position]), entry, position);
            }
        }
    }

    private static void give(Row row, int entry, int position) {
        if (row.lastEntry != entry && row.stacks != null) {
            row.lastEntry = entry;
            row.stacks.add(Branch.item(entry, position));
        }
    }

    private void count(int entry) {
        CallTree tree = profile.tree();
        long entryPeriod = profile.counts().period(entry);
        int leaf = profile.counts().node(entry);
        if (placeCells[tree.label(leaf)] >= 0) {
            Row self = row(entry, tree.label(leaf));
            self.selfSamples += profile.counts().samples(entry);
            self.selfPeriod += entryPeriod;
            samples += profile.counts().samples(entry);
            period += entryPeriod;
        }
        int end = children ? beyond(leaf) : tree.parent(leaf);
        for (int node = leaf; node != end; node = tree.parent(node)) {
            Row row = placeCells[tree.label(node)] < 0 ? null : row(entry, tree.label(node));
            if (row != null && row.lastEntry != entry) {
                row.lastEntry = entry;
                row.totalPeriod += entryPeriod;
                row.entries++;
            }
        }
    }

    private Row row(int entry, int place) {
        int context = contextCells[profile.counts().context(entry)];
        Row row = lastRows[place];
        if (row == null || lastContextCells[place] != context) {
            row = findOrMakeRow(entry, place);
            lastRows[place] = row;
            lastContextCells[place] = context;
        }
        return row;
    }

    private Row findOrMakeRow(int entry, int place) {
        long key = keyOf(entry, place);
        Row row = rowsByCells.get(key);
        if (row == null) {
            row = new Row(
                    profile.contextOf(entry),
                    cells(profile.contextOf(entry), profile.names().get(place).cells())
                            .toArray(new String[0]),
                    entry,
                    place);
            rowsByCells.put(key, row);
            rows.add(row);
        }
        return row;
    }

    /** In the order of the keys; without the frame's cells if there are none. */
    private List<String> cells(Context context, @Nullable List<String> ofFrame) {
        List<String> cells = new ArrayList<>();
        int frameCell = 0;
        int value = 0;
        for (SortKey key : options.keys) {
            if (key.ofContext() != null) {
                cells.add(Printable.of(key.ofContext().apply(context)));
            } else if (key.ofSample() != null) {
                cells.add(Printable.of(context.values().get(value++)));
            } else if (ofFrame != null) {
                cells.add(Printable.of(ofFrame.get(frameCell++)));
            }
        }
        return cells;
    }

    /** Largest first; of two with the same total, the caller, which has less of its own. Stretches of time stay in order. */
    private int compare(Row first, Row second) {
        int order = Long.compare(first.context.time(), second.context.time());
        order = order != 0 ? order : Long.compare(second.totalPeriod, first.totalPeriod);
        order = order != 0 ? order : Long.compare(first.selfPeriod, second.selfPeriod);
        // Rows with one count each are most of a long table, and mostly differ only in their last cell.
        for (int i = 0; order == 0 && i < first.cells.length; i++) {
            order = first.cells[i].equals(second.cells[i]) ? 0 : first.cells[i].compareTo(second.cells[i]);
        }
        return order;
    }

    /** -1 for the items that have no cells. */
    private static <T> int[] number(List<T> items, Function<T, @Nullable List<String>> cells) {
        Map<List<String>, Integer> known = new HashMap<>();
        int[] numbers = new int[items.size()];
        for (int i = 0; i < numbers.length; i++) {
            List<String> key = cells.apply(items.get(i));
            numbers[i] = key == null ? -1 : known.computeIfAbsent(key, _ -> known.size());
        }
        return numbers;
    }
}
