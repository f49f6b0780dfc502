package dev.pugmark.analysis.report;

import dev.pugmark.analysis.profile.CallTree;
import dev.pugmark.analysis.profile.FunctionLabel;
import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.profile.RuntimeFrames;
import dev.pugmark.base.text.Printable;
import dev.pugmark.recording.perfdata.Event;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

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

    private static final class Node {
        final Map<String, Node> callees = new HashMap<>();
        long period;
    }

    private final NamedProfile<FunctionLabel> named;
    private final Event event;
    private final boolean[] isRuntime;
    private final @Nullable String[] plainNames;

    public HotPaths(Profile profile, Event event) {
        this.event = event;
        named = profile.named(FunctionLabel::of);
        isRuntime = new boolean[named.names().size()];
        plainNames = new String[isRuntime.length];
    }

    /** The largest first. They do not overlap. */
    public List<Path> paths() {
        Node root = new Node();
        long total = 0;
        for (int entry = 0; entry < named.counts().size(); entry++) {
            if (named.contextOf(entry).event() == event) {
                Node node = root;
                for (String name : folded(entry)) {
                    node = node.callees.computeIfAbsent(name, _ -> new Node());
                }
                node.period += named.counts().period(entry);
                total += named.counts().period(entry);
            }
        }
        List<Path> paths = new ArrayList<>();
        for (int i = 0; i < PARTS.length && paths.isEmpty(); i++) {
            collect(root, new ArrayList<>(), Math.max(1, total / PARTS[i]), paths);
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
                                plainName(named.tree().label(node)),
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

    /** Gives the events under a node that no listed path has. */
    private static long collect(Node node, List<String> names, long least, List<Path> paths) {
        long rest = node.period;
        int listed = paths.size();
        for (Map.Entry<String, Node> callee : node.callees.entrySet()) {
            names.add(callee.getKey());
            rest += collect(callee.getValue(), names, least, paths);
            names.removeLast();
        }
        if (rest < least || names.isEmpty()) {
            return rest;
        }
        paths.add(new Path(List.copyOf(names), rest, paths.size() > listed));
        return 0;
    }

    private List<String> folded(int entry) {
        List<String> names = new ArrayList<>();
        String entered = null;
        boolean hasOwn = false;
        for (int label : named.path(named.counts().node(entry))) {
            String name = plainName(label);
            FunctionLabel.Kind kind = named.names().get(label).kind();
            if (kind == FunctionLabel.Kind.UNNAMED || kind == FunctionLabel.Kind.INCOMPLETE) {
                entered = isRuntime[label] ? entered : null;
                hasOwn |= kind == FunctionLabel.Kind.UNNAMED && !isRuntime[label];
                continue;
            }
            if (isRuntime[label]) {
                entered = entered == null && hasOwn ? name : entered;
                continue;
            }
            int earlier = names.indexOf(name);
            names.subList(earlier < 0 ? names.size() : earlier, names.size()).clear();
            names.add(name);
            entered = null;
            hasOwn = true;
        }
        if (names.isEmpty()) {
            names.add("[" + Printable.of(named.contextOf(entry).comm()) + "]");
        }
        if (entered != null) {
            names.add(entered);
        }
        return names;
    }

    private String plainName(int label) {
        String name = plainNames[label];
        if (name == null) {
            FunctionLabel function = named.names().get(label);
            isRuntime[label] = RuntimeFrames.has(function);
            name = plainNames[label] = RuntimeFrames.plainName(function);
        }
        return name;
    }
}
