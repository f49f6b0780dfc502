package dev.pugmark.base.finding;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Collects findings from any thread. Equal ones are kept once, and the order does not depend on threads. */
public final class Findings {
    private static final int LIMIT = 1000;

    private final TreeSet<Finding> sorted = new TreeSet<>(
            Comparator.comparing(Finding::line).thenComparing(Finding::kind).thenComparing(Finding::subject));
    private final List<Finding> series = new ArrayList<>();
    private final Set<FindingKind> kinds = EnumSet.noneOf(FindingKind.class);
    private boolean hasMore;

    public synchronized void add(Finding finding) {
        kinds.add(finding.kind());
        sorted.add(finding);
        if (sorted.size() > LIMIT) {
            sorted.pollLast();
            hasMore = true;
        }
    }

    /** For a series that one thread makes, and whose order means something. It follows the others. */
    public synchronized void addInOrder(Finding finding) {
        kinds.add(finding.kind());
        series.add(finding);
    }

    public synchronized boolean has(FindingKind kind) {
        return kinds.contains(kind);
    }

    public synchronized List<Finding> list() {
        List<Finding> all = new ArrayList<>(sorted);
        if (hasMore) {
            all.add(FindingKind.LEFT_OUT.about(
                    "remarks", "there are more remarks than the " + LIMIT + " that are shown"));
        }
        all.addAll(series);
        return Collections.unmodifiableList(all);
    }
}
