package dev.pugmark.export;

import dev.pugmark.profile.CallTree;
import dev.pugmark.profile.CodeFrame;
import dev.pugmark.profile.NamedProfile;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntArrays;
import it.unimi.dsi.fastutil.longs.LongArrays;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;

/** The stacks of a {@link Selection} under their threads' names, to be walked in the order of their names. */
final class StackTree<N extends Comparable<N>> {
    /** Called for each node before its children. */
    interface Visitor {
        void visit(int depth, int name, long self, long total);
    }

    private final CallTree tree;
    private final List<N> names;
    private long[] self = {};

    StackTree(Selection selection, Function<CodeFrame, N> ofFrame, Function<String, N> ofThread) {
        NamedProfile<N> profile = selection.profile().named(ofFrame);
        tree = new CallTree(profile.tree().size() + profile.contexts().size());
        names = new ArrayList<>(profile.names());
        Map<N, Integer> threadLabels = new HashMap<>();
        int[] roots = new int[profile.contexts().size()];
        for (int i = 0; i < roots.length; i++) {
            roots[i] = tree.child(
                    CallTree.ROOT,
                    threadLabels.computeIfAbsent(
                            ofThread.apply(profile.contexts().get(i).comm()), name -> {
                                names.add(name);
                                return names.size() - 1;
                            }));
        }
        // For each node of the profile, its copy under the thread that it was last copied for.
        int[] copies = new int[profile.tree().size()];
        int[] copiedUnder = new int[copies.length];
        IntArrayList uncopied = new IntArrayList();
        for (int entry = 0; entry < profile.counts().size(); entry++) {
            long weight = selection.weightOf(profile, entry);
            if (weight != 0) {
                int node = copy(
                        profile.tree(),
                        profile.counts().node(entry),
                        roots[profile.counts().context(entry)],
                        copies,
                        copiedUnder,
                        uncopied);
                self = LongArrays.grow(self, tree.size());
                self[node] += weight;
            }
        }
    }

    List<N> names() {
        return names;
    }

    void walk(Visitor visitor) {
        self = LongArrays.grow(self, tree.size());
        long[] totals = Arrays.copyOf(self, tree.size());
        int[] firstChild = new int[totals.length];
        int[] nextSibling = new int[totals.length];
        for (int node = totals.length - 1; node > CallTree.ROOT; node--) {
            totals[tree.parent(node)] += totals[node];
        }
        for (int node : byNameBackwards()) {
            if (totals[node] != 0) {
                nextSibling[node] = firstChild[tree.parent(node)];
                firstChild[tree.parent(node)] = node;
            }
        }
        int depth = 0;
        for (int node = firstChild[CallTree.ROOT]; node != CallTree.ROOT; ) {
            visitor.visit(depth, tree.label(node), self[node], totals[node]);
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
    private int[] byNameBackwards() {
        int[] order = IntStream.range(0, names.size()).toArray();
        IntArrays.mergeSort(order, (first, second) -> names.get(second).compareTo(names.get(first)));
        int[] next = new int[names.size()];
        for (int node = 1; node < tree.size(); node++) {
            next[tree.label(node)]++;
        }
        int start = 0;
        for (int label : order) {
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
