package dev.pugmark.trace.kernel;

import static java.util.Objects.requireNonNull;

import dev.pugmark.trace.kernel.CodeGraph.Hop;
import dev.pugmark.trace.kernel.Refutation.Rival;
import dev.pugmark.trace.kernel.Repair.Change;
import dev.pugmark.trace.patch.Decision;
import dev.pugmark.trace.patch.Site;
import it.unimi.dsi.fastutil.longs.Long2IntOpenHashMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Once the beliefs fit the trace, finds out which others would fit as well, and takes the likeliest of those. */
final class Proof {
    private static final int MOST_ROUNDS = 4;
    private static final int STRETCHES_FOR_MARKS = 2;
    private static final int STRETCHES_FOR_RETURNS = 8;

    /** Two changes that fit together are a rival if they are at most this many bits less likely than the beliefs. */
    private static final double MOST_COST_OF_A_PAIR = 7;

    private final Beliefs beliefs;
    private final CodeGraph graph;
    private final Walker walker;
    private final Priors priors;
    private final Solver solver;
    private final Set<Rival> tried = new HashSet<>();

    /** For a traced address, the assumption without which it would run less often, or be other code. */
    final Long2ObjectOpenHashMap<Belief> dependents = new Long2ObjectOpenHashMap<>();

    Proof(Beliefs beliefs, CodeGraph graph, Walker walker, Priors priors, Solver solver) {
        this.beliefs = beliefs;
        this.graph = graph;
        this.walker = walker;
        this.priors = priors;
        this.solver = solver;
    }

    /** One decision implies another, so this goes round until nothing changes. */
    void settle() {
        solver.survey();
        weighReturnThunk();
        weighRetpolines();
        boolean hasChanged = true;
        for (int round = 0; hasChanged && round < MOST_ROUNDS; round++) {
            hasChanged = false;
            for (Belief belief : beliefs.all) {
                hasChanged |= !belief.isFixed && belief.flips.isEmpty() && settle(belief);
            }
            solver.survey();
        }
    }

    private boolean settle(Belief belief) {
        int likeliest = priors.of(belief).value();
        if (likeliest == belief.value || !tried.add(new Rival(belief, likeliest))) {
            return false;
        }
        boolean isUnseen = isUnseen(belief, likeliest);
        List<Change> partners = isUnseen ? List.of() : whatMakesItFit(belief, likeliest, Solver.evidenceOn(belief));
        if (partners == null) {
            return false;
        }
        for (Change partner : partners) {
            if (costOfChange(belief, likeliest) + costOfChange(partner.belief(), partner.value()) >= 0) {
                return false;
            }
            partner.belief().value = partner.value();
        }
        belief.value = likeliest;
        solver.isStale |= !isUnseen;
        return true;
    }

    private void weighReturnThunk() {
        Belief thunk = requireNonNull(beliefs.named("return-thunk"));
        int[][] returns = countReturns(thunk, thunk.value);
        priors.returnsAreSpelledOut =
                returns != null && returns[0][1] + returns[1][1] > 4 * (returns[0][0] + returns[1][0]);
    }

    /**
     * A retpoline needs the same packets as the branch that it replaces, but its return goes astray. A processor that then forgets
     * the open calls spells out their returns, which it has no other reason to do.
     */
    private void weighRetpolines() {
        Belief retpoline = beliefs.subject(beliefs.sites.retpolineFeature);
        if (retpoline == null || retpoline.isFixed || !retpoline.hasRun()) {
            return;
        }
        int without = oddReturns(retpoline, Decision.OFF);
        int with = oddReturns(retpoline, Decision.ON);
        if (Math.max(with, without) > 2 * Math.min(with, without) && Math.min(with, without) >= 0) {
            priors.suggest(
                    retpoline,
                    with < without ? Decision.ON : Decision.OFF,
                    "which returns are compressed speaks for it");
        }
    }

    /** -1 if that tells nothing. */
    private int oddReturns(Belief belief, int value) {
        int[][] returns = countReturns(belief, value);
        return returns == null || returns[0][0] == 0 || priors.returnsAreSpelledOut
                ? -1
                : returns[0][1] + Math.min(returns[1][0], returns[1][1]);
    }

    /** As {@link Walker#returns}; null if the value does not fit. */
    private int @Nullable [][] countReturns(Belief belief, int value) {
        int[][] returns = walker.returns;
        Arrays.fill(returns[0], 0);
        Arrays.fill(returns[1], 0);
        belief.trial = value;
        boolean fits = firstMisfit(belief.firstStretches(STRETCHES_FOR_RETURNS)) == null;
        belief.trial = Belief.NO_TRIAL;
        return fits ? returns : null;
    }

    void judge() {
        List<Rival> visible = new ArrayList<>();
        for (Belief belief : beliefs.all) {
            for (int value = 0; !belief.isFixed && belief.hasRun() && value < belief.decision.size(); value++) {
                if (value != belief.value && !isUnseen(belief, value)) {
                    visible.add(new Rival(belief, value));
                }
            }
        }
        Map<Rival, Stretch> refuted = Refutation.of(visible, walker);
        for (Belief belief : beliefs.all) {
            if (!belief.isFixed) {
                judge(
                        belief,
                        refuted,
                        Set.copyOf(visible.stream()
                                .filter(rival -> rival.belief().equals(belief))
                                .toList()));
            }
        }
    }

    private void judge(Belief belief, Map<Rival, Stretch> refuted, Set<Rival> visible) {
        Priors.Prior prior = priors.of(belief);
        boolean isStated = prior.isStated() && prior.value() == belief.value;
        boolean hasRival = belief.decision.isOpen() || !belief.hasSoundUse;
        boolean hasMarkedPaths = false;
        for (int value = 0; belief.hasRun() && value < belief.decision.size(); value++) {
            if (value == belief.value) {
                continue;
            }
            Rival rival = new Rival(belief, value);
            Stretch misfit = refuted.get(rival);
            List<Change> partners = misfit == null ? List.of() : whatMakesItFit(belief, value, List.of(misfit));
            belief.contradicted.set(value, partners == null);
            hasRival |= partners != null;
            if (partners != null && !isStated) {
                markSites(belief, value);
            }
            // Any one other function shows which instructions are those of the assumed one.
            if (partners != null
                    && !isStated
                    && visible.contains(rival)
                    && (!hasMarkedPaths || belief.decision.kind == Decision.Kind.MODE)) {
                markPaths(belief, value, partners);
                hasMarkedPaths = true;
            }
        }
        belief.status = !hasRival ? Belief.Status.PROVED : isStated ? Belief.Status.GIVEN : Belief.Status.ASSUMED;
        belief.reason = !hasRival
                ? (belief.flips.isEmpty() ? "anything else contradicts the trace" : "it changes during the trace")
                : prior.value() == belief.value ? prior.reason() : "the likeliest that fits the trace";
    }

    /** Null if the value contradicts the trace, even with one other likely change. Otherwise that change, if one is needed. */
    private @Nullable List<Change> whatMakesItFit(Belief belief, int value, List<Stretch> stretches) {
        belief.trial = value;
        try {
            Stretch misfit = firstMisfit(stretches);
            if (misfit == null) {
                return List.of();
            }
            double spare = MOST_COST_OF_A_PAIR - costOfChange(belief, value);
            for (Change partner : new Repair(walker, priors, misfit)
                    .singles(
                            Solver.QUICK,
                            (other, otherValue) -> !other.equals(belief)
                                    && !other.decision.isOpen()
                                    && costOfChange(other, otherValue) <= spare)) {
                partner.belief().trial = partner.value();
                boolean fits = firstMisfit(Solver.evidenceOn(belief)) == null
                        && firstMisfit(Solver.evidenceOn(partner.belief())) == null;
                partner.belief().trial = Belief.NO_TRIAL;
                if (fits) {
                    return List.of(partner);
                }
            }
            return null;
        } finally {
            belief.trial = Belief.NO_TRIAL;
        }
    }

    /** Saves walking the trace for a value that changes no branch. */
    private boolean isUnseen(Belief belief, int value) {
        return belief.flips.isEmpty()
                && belief.sites.stream()
                        .allMatch(site -> graph.areAlike(
                                site, site.textFor(beliefs).bytes(), beliefs.textWith(site, belief, value)));
    }

    private double costOfChange(Belief belief, int value) {
        return priors.cost(belief, value) - priors.cost(belief, belief.value);
    }

    private @Nullable Stretch firstMisfit(List<Stretch> stretches) {
        for (Stretch stretch : stretches) {
            if (!walker.fits(stretch)) {
                return stretch;
            }
        }
        return null;
    }

    private void markSites(Belief belief, int rival) {
        for (Site site : belief.sites) {
            if (!Arrays.equals(site.textFor(beliefs).bytes(), beliefs.textWith(site, belief, rival))) {
                LongStream.range(site.start, site.end())
                        .forEach(address -> dependents.putIfAbsent(address + graph.slide, belief));
            }
        }
    }

    private void markPaths(Belief belief, int rival, List<Change> partners) {
        List<Stretch> stretches = belief.debuts.size() > STRETCHES_FOR_MARKS
                ? belief.debuts.subList(0, STRETCHES_FOR_MARKS)
                : belief.debuts;
        walker.tally = 1;
        firstMisfit(stretches);
        walker.tally = -1;
        belief.trial = rival;
        partners.forEach(partner -> partner.belief().trial = partner.value());
        firstMisfit(stretches);
        belief.trial = Belief.NO_TRIAL;
        partners.forEach(partner -> partner.belief().trial = Belief.NO_TRIAL);
        walker.tally = 0;
        Long2IntOpenHashMap surplus = new Long2IntOpenHashMap();
        for (Hop hop : walker.tallied) {
            for (int i = 0; hop.surplus != 0 && i < hop.block.count; i++) {
                surplus.addTo(hop.block.address(i), hop.surplus);
            }
            hop.surplus = 0;
        }
        walker.tallied.clear();
        for (long address : surplus.keySet()) {
            if (surplus.get(address) > 0) {
                dependents.putIfAbsent(address, belief);
            }
        }
    }
}
