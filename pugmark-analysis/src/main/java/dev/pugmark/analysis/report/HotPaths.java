package dev.pugmark.analysis.report;

import dev.pugmark.analysis.profile.CallTree;
import dev.pugmark.analysis.profile.FunctionLabel;
import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.profile.RuntimeFrames;
import dev.pugmark.base.text.Printable;
import dev.pugmark.recording.perfdata.Event;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The few call paths that hold most of a profile, and the named callers of its unnamed functions. */
public final class HotPaths {
    /** A path is hot from this part of the profile on, or from the next if there is none. */
    private static final int[] PARTS = {10, 25};

    /**
     * A path, and the events in it and under it, but for those under a longer one that is listed.
     *
     * @param names outermost first. Unnamed functions and recursion are left out, and of a run of a runtime's frames all
     *     but the first
     * @param isRest whether a longer path has taken some of its events
     */
    public record Path(List<String> names, long period, boolean isRest) {}

    private final NamedProfile<FunctionLabel> named;
    private final Event event;
    private final boolean[] isRuntime;
    /** For each label, one more than the number of its plain name; 0 until that is asked for. */
    private final int[] nameOfLabel;

    private final List<String> names = new ArrayList<>();
    private final Map<String, Integer> numbers = new HashMap<>();

    public HotPaths(Profile profile, Event event) {
        this.event = event;
        named = profile.named(FunctionLabel::of);
        isRuntime = new boolean[named.names().size()];
        nameOfLabel = new int[isRuntime.length];
    }

    /** The largest first. They do not overlap. */
    public List<Path> paths() {
        CallTree tree = new CallTree(1 << 10);
        int[] leaves = new int[named.counts().size()];
        long total = 0;
        IntArrayList folded = new IntArrayList();
        for (int entry = 0; entry < leaves.length; entry++) {
            if (named.contextOf(entry).event() == event) {
                fold(entry, folded);
                for (int i = 0; i < folded.size(); i++) {
                    leaves[entry] = tree.child(leaves[entry], folded.getInt(i));
                }
                total += named.counts().period(entry);
            }
        }
        tree.freeze();
        List<Path> paths = new ArrayList<>();
        for (int i = 0; i < PARTS.length && paths.isEmpty(); i++) {
            collect(tree, leaves, Math.max(1, total / PARTS[i]), paths);
        }
        paths.sort(Comparator.comparingLong(Path::period).reversed().thenComparing(Path::toString));
        return paths;
    }

    /** By an unnamed function, the named function that is most often its nearest caller. */
    public Map<String, String> namedCallers() {
        Map<String, Map<String, Long>> weights = new HashMap<>();
        for (int entry = 0; entry < named.counts().size(); entry++) {
            int leaf = named.counts().node(entry);
            int node = leaf;
            while (node != CallTree.ROOT && named.nameOf(node).kind() == FunctionLabel.Kind.UNNAMED) {
                node = named.tree().parent(node);
            }
            if (node != leaf && node != CallTree.ROOT && named.nameOf(node).kind() != FunctionLabel.Kind.INCOMPLETE) {
                weights.computeIfAbsent(named.nameOf(leaf).name(), _ -> new TreeMap<>())
                        .merge(
                                names.get(nameOf(named.tree().label(node))),
                                named.counts().period(entry),
                                Long::sum);
            }
        }
        Map<String, String> callers = new HashMap<>();
        weights.forEach((function, byCaller) -> callers.put(
                function,
                Collections.max(byCaller.entrySet(), Map.Entry.comparingByValue())
                        .getKey()));
        return callers;
    }

    /** From the leaves up, a node is listed once it has enough events that no listed path has. */
    private void collect(CallTree tree, int[] leaves, long least, List<Path> paths) {
        long[] rest = new long[tree.size()];
        for (int entry = 0; entry < leaves.length; entry++) {
            rest[leaves[entry]] += named.counts().period(entry);
        }
        BitSet hasListed = new BitSet();
        for (int node = tree.size() - 1; node > CallTree.ROOT; node--) {
            boolean isListed = rest[node] >= least;
            if (isListed) {
                List<String> path = new ArrayList<>();
                for (int at = node; at != CallTree.ROOT; at = tree.parent(at)) {
                    path.add(names.get(tree.label(at)));
                }
                paths.add(new Path(List.copyOf(path.reversed()), rest[node], hasListed.get(node)));
            } else {
                rest[tree.parent(node)] += rest[node];
            }
            if (isListed || hasListed.get(node)) {
                hasListed.set(tree.parent(node));
            }
        }
    }

    private void fold(int entry, IntArrayList folded) {
        folded.clear();
        int entered = -1;
        boolean hasOwn = false;
        for (int label : named.path(named.counts().node(entry))) {
            int name = nameOf(label);
            FunctionLabel.Kind kind = named.names().get(label).kind();
            if (kind == FunctionLabel.Kind.UNNAMED || kind == FunctionLabel.Kind.INCOMPLETE) {
                entered = isRuntime[label] ? entered : -1;
                hasOwn |= kind == FunctionLabel.Kind.UNNAMED && !isRuntime[label];
            } else if (isRuntime[label]) {
                entered = entered < 0 && hasOwn ? name : entered;
            } else {
                int earlier = folded.indexOf(name);
                folded.size(earlier < 0 ? folded.size() : earlier);
                folded.add(name);
                entered = -1;
                hasOwn = true;
            }
        }
        if (folded.isEmpty()) {
            folded.add(numberOf("[" + Printable.of(named.contextOf(entry).comm()) + "]"));
        }
        if (entered >= 0) {
            folded.add(entered);
        }
    }

    private int nameOf(int label) {
        if (nameOfLabel[label] == 0) {
            FunctionLabel function = named.names().get(label);
            isRuntime[label] = RuntimeFrames.has(function);
            nameOfLabel[label] = numberOf(RuntimeFrames.plainName(function)) + 1;
        }
        return nameOfLabel[label] - 1;
    }

    private int numberOf(String name) {
        return numbers.computeIfAbsent(name, _ -> {
            names.add(name);
            return names.size() - 1;
        });
    }
}
