package dev.pugmark.trace.kernel;

import static java.util.Objects.requireNonNull;

import dev.pugmark.trace.kernel.Walker.Use;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Finds the values that contradict the trace if nothing else changes. It walks only around the sites that each one affects. */
final class Refutation {
    /** A path that still fits this many events after a site has found its way back. */
    private static final int REACH = 100;

    /** One other value of a decision. */
    record Rival(Belief belief, int value) {}

    private Refutation() {}

    /** Gives each of the rivals that is refuted, with the first stretch that does so. */
    static Map<Rival, Stretch> of(List<Rival> rivals, Walker walker) {
        Map<Stretch, List<Rival>> byStretch = new TreeMap<>(Comparator.comparingInt(stretch -> stretch.number));
        for (Rival rival : rivals) {
            Solver.evidenceOn(rival.belief)
                    .forEach(stretch -> byStretch
                            .computeIfAbsent(stretch, _ -> new ArrayList<>())
                            .add(rival));
        }
        Map<Rival, Stretch> refuted = new HashMap<>();
        byStretch.forEach((stretch, candidates) -> {
            candidates.removeIf(refuted::containsKey);
            Map<Belief, List<Use>> uses = candidates.isEmpty() ? Map.of() : usesOf(candidates, stretch, walker);
            for (Rival rival : candidates) {
                if (!fitsAround(requireNonNull(uses.get(rival.belief)), rival, stretch, walker)) {
                    refuted.put(rival, stretch);
                }
            }
        });
        return refuted;
    }

    /** The latest first. */
    private static Map<Belief, List<Use>> usesOf(List<Rival> rivals, Stretch stretch, Walker walker) {
        Map<Belief, List<Use>> uses = new HashMap<>();
        rivals.forEach(rival -> uses.put(rival.belief, new ArrayList<>()));
        walker.fits(stretch);
        for (Use use = walker.lastUse; use != null; use = use.previous()) {
            for (Belief belief : use.variant().asked) {
                List<Use> own = uses.get(belief);
                if (own != null) {
                    own.add(use);
                }
            }
        }
        return uses;
    }

    private static boolean fitsAround(List<Use> uses, Rival rival, Stretch stretch, Walker walker) {
        rival.belief.trial = rival.value;
        boolean fits = true;
        for (int next = uses.size() - 1; fits && next >= 0; ) {
            Use first = uses.get(next);
            int reach = first.explained() + REACH;
            for (; next >= 0 && uses.get(next).explained() <= reach; next--) {
                reach = uses.get(next).explained() + REACH;
            }
            fits = walker.walk(stretch, first, reach);
        }
        rival.belief.trial = Belief.NO_TRIAL;
        return fits;
    }
}
