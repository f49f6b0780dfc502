package dev.pugmark.profile;

import java.util.List;

/** A profile whose tree is labelled with indexes into {@code names}. No number in it depends on the timing of threads. */
public record NamedProfile<N>(CallTree tree, List<N> names, List<Context> contexts, Counts counts) {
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
