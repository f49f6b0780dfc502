package dev.pugmark.linux.stat;

import dev.pugmark.linux.count.Tally;
import dev.pugmark.linux.host.Topology;
import dev.pugmark.linux.open.OpenEvent;
import dev.pugmark.linux.open.Target;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** Sorts the CPUs or threads of one run into the places that get lines. */
final class Places {
    private final Aggregation kind;
    private final Topology topology;
    private final Map<Integer, Place> known = new HashMap<>();
    private final Set<Place> all = new TreeSet<>();

    /** For each tally, the places where it is open, and on how many of their CPUs. */
    private final List<Map<Place, Integer>> widths = new ArrayList<>();

    Places(StatOptions options, List<Tally> tallies) {
        kind = options.aggregation;
        topology = options.topology;
        for (Tally tally : tallies) {
            List<Target> targets = new ArrayList<>();
            for (OpenEvent event : tally.events()) {
                event.instances().forEach(instance -> targets.add(instance.target()));
            }
            widths.add(widthsOf(targets));
        }
        // An event that is open nowhere still gets lines, to say so.
        List<Target> measured = new ArrayList<>();
        options.scope.cpus().forEach(cpu -> measured.add(new Target(Target.ANY, cpu)));
        if (measured.isEmpty()) {
            List<Integer> threads = kind == Aggregation.THREAD ? options.scope.currentThreads() : List.of(Target.SELF);
            threads.forEach(thread -> measured.add(new Target(thread, Target.ANY)));
        }
        widths.replaceAll(own -> own.isEmpty() ? widthsOf(measured) : own);
    }

    Aggregation kind() {
        return kind;
    }

    Set<Place> all() {
        return all;
    }

    Place of(Target target) {
        int key = kind == Aggregation.ALL ? 0 : kind == Aggregation.THREAD ? target.thread() : target.cpu();
        return known.computeIfAbsent(key, _ -> Place.of(kind, target, topology));
    }

    /** The number of CPUs that a tally's line adds up; 0 if it has no line there. */
    int width(int tally, Place place) {
        return widths.get(tally).getOrDefault(place, 0);
    }

    private Map<Place, Integer> widthsOf(List<Target> targets) {
        Map<Place, Integer> counts = new TreeMap<>();
        Set<Integer> seen = new HashSet<>();
        for (Target target : targets) {
            if (seen.add(kind == Aggregation.THREAD ? target.thread() : target.cpu())) {
                counts.merge(of(target), 1, Integer::sum);
            }
        }
        all.addAll(counts.keySet());
        return counts;
    }
}
