package dev.pugmark.trace.kernel;

import dev.pugmark.trace.kernel.Walker.Use;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Looks for the likeliest few changes that take a walk past a contradiction. It tries only the sites just before it and looks
 * only a little way beyond, so its work does not grow with the trace. Costs and gains are in bits.
 */
final class Repair {
    /** How many events past the contradiction settle the matter. */
    private static final int HORIZON = 48;

    /** A wrong path fits an event by luck two times in three. */
    private static final double GAIN_PER_EVENT = 0.6;

    /** The value that it would replace has fitted the trace before. */
    private static final double COST_OF_OVERTURNING = 3;

    /**
     * How hard to look.
     *
     * @param window how many events before a contradiction its cause may lie
     * @param isWide whether pointers may have other targets than the file's
     */
    record Effort(int window, int expansions, boolean isWide) {}

    /** {@code use} is the first in the window. */
    record Change(Belief belief, int value, Use use, double cost) {}

    /** Some changes, and how far the walk gets with them. */
    record Trial(
            List<Change> changes,
            double cost,
            double gain,
            boolean isThrough,
            int event,
            @Nullable Use lastUse) {
        double score() {
            return gain - cost;
        }
    }

    /** Where the contradiction is. */
    final int event;

    private final Walker walker;
    private final Priors priors;
    private final Stretch stretch;
    private final int explained;
    private final Trial start;
    private final Map<Belief, Integer> firstUses = new HashMap<>();

    /** {@code walker} has just failed in {@code stretch}. */
    Repair(Walker walker, Priors priors, Stretch stretch) {
        this.walker = walker;
        this.priors = priors;
        this.stretch = stretch;
        event = walker.event;
        explained = walker.explained();
        start = new Trial(List.of(), 0, 0, false, event, walker.lastUse);
    }

    /** Best first: the trial that is furthest for its cost is the one that is built on. Null if none gets further. */
    @Nullable
    Trial search(Effort effort, BiPredicate<Belief, Integer> isAllowed) {
        noteFirstUses();
        PriorityQueue<Trial> open = new PriorityQueue<>(Comparator.comparingDouble(trial -> -trial.score()));
        open.add(start);
        Trial best = null;
        for (int expansions = effort.expansions(); expansions > 0 && !open.isEmpty(); ) {
            Trial trial = open.remove();
            if (best != null && HORIZON * GAIN_PER_EVENT - trial.cost() - Priors.LEAST_COST <= best.score()) {
                continue;
            }
            expansions--;
            for (Trial child : childrenOf(trial, effort, isAllowed)) {
                best = child.event() > event && (best == null || child.score() > best.score()) ? child : best;
                if (!child.isThrough()) {
                    open.add(child);
                }
            }
        }
        return best;
    }

    /** The single changes that get through. A decision is passed over if its present value is not allowed. */
    List<Change> singles(Effort effort, BiPredicate<Belief, Integer> isAllowed) {
        List<Change> changes = new ArrayList<>();
        for (Trial child : childrenOf(start, effort, isAllowed)) {
            if (child.isThrough()) {
                changes.addAll(child.changes());
            }
        }
        return changes;
    }

    /** The changes that lie before the contradiction. The later ones only vouch for those, and get a search of their own. */
    List<Change> causes(Trial trial) {
        return trial.changes().stream()
                .filter(change -> change.use().event() <= event)
                .toList();
    }

    boolean wasUsedBefore(Change change) {
        return wasUsedBefore(change.belief(), change.use());
    }

    private boolean wasUsedBefore(Belief belief, Use use) {
        return !belief.stretches.isEmpty() || firstUses.getOrDefault(belief, use.event()) < use.event();
    }

    private void noteFirstUses() {
        for (Use use = firstUses.isEmpty() ? start.lastUse() : null; use != null; use = use.previous()) {
            for (Belief belief : use.variant().asked) {
                firstUses.put(belief, use.event());
            }
        }
    }

    /** The decisions that were asked for in the window, each with its first use there. The latest come first. */
    Map<Belief, Use> suspects(int window) {
        return suspects(start, window);
    }

    private static Map<Belief, Use> suspects(Trial trial, int window) {
        Map<Belief, Use> suspects = new LinkedHashMap<>();
        for (Use use = trial.lastUse(); use != null && use.event() >= trial.event() - window; use = use.previous()) {
            for (Belief belief : use.variant().asked) {
                suspects.put(belief, use);
            }
        }
        suspects.keySet().removeIf(belief -> belief.isFixed);
        trial.changes().forEach(change -> suspects.remove(change.belief()));
        return suspects;
    }

    private List<Trial> childrenOf(Trial parent, Effort effort, BiPredicate<Belief, Integer> isAllowed) {
        List<Trial> children = new ArrayList<>();
        suspects(parent, effort.window()).forEach((belief, use) -> {
            int present = belief.valueAt(stretch, use.event());
            int count = isAllowed.test(belief, present) ? priors.candidates(belief, effort.isWide()) : 0;
            for (int value = 0; value < count; value++) {
                Trial child =
                        value == present || !isAllowed.test(belief, value) ? null : attempt(parent, belief, value, use);
                // A change that leaves the contradiction where it is has nothing to do with it.
                if (child != null && (child.isThrough() || child.event() != parent.event())) {
                    children.add(child);
                }
            }
        });
        return children;
    }

    Trial attempt(Belief belief, int value, Use use) {
        return attempt(start, belief, value, use);
    }

    private Trial attempt(Trial parent, Belief belief, int value, Use use) {
        double cost = Math.max(Priors.LEAST_COST, priors.cost(belief, value) - priors.cost(belief, belief.value))
                + (wasUsedBefore(belief, use) ? COST_OF_OVERTURNING : 0);
        List<Change> changes = new ArrayList<>(parent.changes());
        changes.add(new Change(belief, value, use, cost));
        for (Change change : changes) {
            change.belief().trial = change.value();
        }
        boolean isThrough = walker.walk(stretch, use, explained + HORIZON);
        for (Change change : changes) {
            change.belief().trial = Belief.NO_TRIAL;
        }
        double gain = GAIN_PER_EVENT * (isThrough ? HORIZON : walker.explained() - explained);
        return new Trial(changes, parent.cost() + cost, gain, isThrough, walker.event, walker.lastUse);
    }
}
