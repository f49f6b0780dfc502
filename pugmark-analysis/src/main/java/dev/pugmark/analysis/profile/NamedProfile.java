package dev.pugmark.analysis.profile;

import it.unimi.dsi.fastutil.ints.IntList;
import java.util.List;

/**
 * A profile whose tree is labelled with indexes into {@code names}. No number in it depends on the timing of threads.
 *
 * @param merged for each entry of the profile before it was named, the entry that it became a part of
 */
public record NamedProfile<N>(CallTree tree, List<N> names, List<Context> contexts, Counts counts, IntList merged) {
    /** The entry of {@link #counts} that a row of the profile's log belongs to. */
    public int entryOf(SampleLog log, int row) {
        return merged.getInt(log.entry(row));
    }

    public N nameOf(int node) {
        return names.get(tree.label(node));
    }

    /** The context of an entry of {@link #counts}. */
    public Context contextOf(int index) {
        return contexts.get(counts.context(index));
    }

    /** The labels from the root to a node. */
    public int[] path(int node) {
        int depth = 0;
        for (int at = node; at != CallTree.ROOT; at = tree.parent(at)) {
            depth++;
        }
        int[] labels = new int[depth];
        for (int at = node; at != CallTree.ROOT; at = tree.parent(at)) {
            labels[--depth] = tree.label(at);
        }
        return labels;
    }
}
