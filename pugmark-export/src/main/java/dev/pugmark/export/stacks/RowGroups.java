package dev.pugmark.export.stacks;

import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.analysis.profile.SampleLog;
import dev.pugmark.analysis.profile.Selection;
import it.unimi.dsi.fastutil.ints.IntArrays;
import java.util.Arrays;

/** Sorts the rows of a profile's log into groups. */
public final class RowGroups {
    private RowGroups() {}

    /** For each group its rows, in time order. A context whose group is -1 is left out. */
    public static int[][] grouped(SampleLog log, NamedProfile<?> named, int[] groupOfContext, int groups) {
        int[] groupOfRow = new int[log.size()];
        int[] sizes = new int[groups];
        for (int row = 0; row < groupOfRow.length; row++) {
            groupOfRow[row] = groupOfContext[named.counts().context(named.entryOf(log, row))];
            if (groupOfRow[row] >= 0) {
                sizes[groupOfRow[row]]++;
            }
        }
        int[][] rows = new int[groups][];
        Arrays.setAll(rows, group -> new int[sizes[group]]);
        for (int row = groupOfRow.length - 1; row >= 0; row--) {
            if (groupOfRow[row] >= 0) {
                rows[groupOfRow[row]][--sizes[groupOfRow[row]]] = row;
            }
        }
        for (int[] group : rows) {
            if (!isInOrder(log, group)) {
                IntArrays.mergeSort(group, (one, other) -> Long.compare(log.time(one), log.time(other)));
            }
        }
        return rows;
    }

    /** The rows of the selection's event, for each thread that {@code threads} then has. */
    public static int[][] byThread(Selection selection, NamedProfile<?> named, Threads threads) {
        int[] groups = threads.of(named.contexts());
        for (int i = 0; i < groups.length; i++) {
            groups[i] = named.contexts().get(i).event() == selection.event() ? groups[i] : -1;
        }
        return grouped(selection.profile().log(), named, groups, threads.list().size());
    }

    private static boolean isInOrder(SampleLog log, int[] rows) {
        for (int i = 1; i < rows.length; i++) {
            if (log.time(rows[i]) < log.time(rows[i - 1])) {
                return false;
            }
        }
        return true;
    }
}
