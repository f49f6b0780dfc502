package dev.pugmark.export.stacks;

import dev.pugmark.analysis.profile.CallTree;
import dev.pugmark.analysis.profile.NamedProfile;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntArrays;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** A profile's stacks under their threads' names. */
public final class StackTree<N> {
    /** Is called for each node before its children. */
    public interface Visitor {
        void visit(int depth, int name, int node);
    }

    private final CallTree tree;
    private final List<N> names;
    private final int[] nodeOfEntry;

    /** With no {@code ofThread}, the stacks of all threads are merged. Only the wanted entries get nodes. */
    public StackTree(NamedProfile<N> profile, @Nullable Function<String, N> ofThread, IntPredicate wanted) {
        tree = new CallTree(profile.tree().size() + profile.contexts().size());
        names = new ArrayList<>(profile.names());
        nodeOfEntry = new int[profile.counts().size()];
        Numbering<N> threads = new Numbering<>();
        int[] roots = new int[profile.contexts().size()];
        // For each node of the profile, its copy under the thread that it was last copied for.
        int[] copies = new int[profile.tree().size()];
        int[] copiedUnder = new int[copies.length];
        Arrays.fill(copiedUnder, -1);
        IntArrayList uncopied = new IntArrayList();
        for (int entry = 0; entry < nodeOfEntry.length; entry++) {
            int context = profile.counts().context(entry);
            if (!wanted.test(entry)) {
                continue;
            }
            if (ofThread != null && roots[context] == CallTree.ROOT) {
                N thread = ofThread.apply(profile.contextOf(entry).comm());
                roots[context] = tree.child(CallTree.ROOT, names.size() + threads.of(thread));
            }
            nodeOfEntry[entry] =
                    copy(profile.tree(), profile.counts().node(entry), roots[context], copies, copiedUnder, uncopied);
        }
        names.addAll(threads.values());
        tree.freeze();
    }

    public List<N> names() {
        return names;
    }

    public int size() {
        return tree.size();
    }

    /** {@link CallTree#ROOT} for an entry that was not wanted. */
    public int nodeOf(int entry) {
        return nodeOfEntry[entry];
    }

    /** Siblings come in the order of their names; with no {@code order}, in that in which the names were first seen. */
    public void walk(@Nullable Comparator<N> order, Visitor visitor) {
        int[] firstChild = new int[tree.size()];
        int[] nextSibling = new int[tree.size()];
        for (int node : backwards(order)) {
            nextSibling[node] = firstChild[tree.parent(node)];
            firstChild[tree.parent(node)] = node;
        }
        int depth = 0;
        for (int node = firstChild[CallTree.ROOT]; node != CallTree.ROOT; ) {
            visitor.visit(depth, tree.label(node), node);
            if (firstChild[node] != CallTree.ROOT) {
                node = firstChild[node];
                depth++;
                continue;
            }
            while (node != CallTree.ROOT && nextSibling[node] == CallTree.ROOT) {
                node = tree.parent(node);
                depth--;
            }
            node = nextSibling[node];
        }
    }

    private int copy(CallTree from, int leaf, int root, int[] copies, int[] copiedUnder, IntArrayList uncopied) {
        int known = leaf;
        for (; known != CallTree.ROOT && copiedUnder[known] != root; known = from.parent(known)) {
            uncopied.add(known);
        }
        int at = known == CallTree.ROOT ? root : copies[known];
        while (!uncopied.isEmpty()) {
            int node = uncopied.popInt();
            at = tree.child(at, from.label(node));
            copies[node] = at;
            copiedUnder[node] = root;
        }
        return at;
    }

    /** A counting sort: there are far more nodes than names. */
    private int[] backwards(@Nullable Comparator<N> order) {
        int[] labels = new int[names.size()];
        Arrays.setAll(labels, index -> labels.length - 1 - index);
        if (order != null) {
            IntArrays.mergeSort(labels, (first, second) -> order.compare(names.get(second), names.get(first)));
        }
        int[] next = new int[names.size()];
        for (int node = 1; node < tree.size(); node++) {
            next[tree.label(node)]++;
        }
        int start = 0;
        for (int label : labels) {
            int count = next[label];
            next[label] = start;
            start += count;
        }
        int[] sorted = new int[tree.size() - 1];
        for (int node = 1; node < tree.size(); node++) {
            sorted[next[tree.label(node)]++] = node;
        }
        return sorted;
    }
}
