package dev.pugmark.kernel;

import dev.pugmark.kernel.CodeGraph.Hop;
import dev.pugmark.kernel.Repair.Change;
import dev.pugmark.patch.Decision;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Once the beliefs fit the trace, finds out which others would fit as well, and takes the likeliest of those. */
final class Proof {
    private static final int MOST_ROUNDS = 4;

    /** A value that costs this much is no real rival. */
    private static final double FAR_FETCHED = 12;

    private final Beliefs beliefs;
    private final Walker walker;
    private final Priors priors;
    private final Solver solver;

    /** For a traced address, the assumption without which it would run less often, or be other code. */
    final Long2ObjectOpenHashMap<Belief> dependents = new Long2ObjectOpenHashMap<>();

    Proof(Beliefs beliefs, Walker walker, Priors priors, Solver solver) {
        this.beliefs = beliefs;
        this.walker = walker;
        this.priors = priors;
        this.solver = solver;
    }

    /** One decision implies another, so this goes round until nothing changes. */
    void settle() {
        weighRetpolines();
        boolean hasChanged = true;
        for (int round = 0; hasChanged && round < MOST_ROUNDS; round++) {
            hasChanged = false;
            for (Belief belief : beliefs.all) {
                hasChanged |= !belief.isFixed && belief.flips.isEmpty() && settle(belief);
            }
            if (hasChanged) {
                solver.survey();
            }
        }
    }

    private boolean settle(Belief belief) {
        int likeliest = priors.of(belief).value();
        List<Change> partners = likeliest == belief.value ? null : whatMakesItFit(belief, likeliest);
        if (partners == null) {
            return false;
        }
        for (Change partner : partners) {
            if (priors.cost(partner.belief(), partner.value()) - priors.cost(partner.belief(), partner.belief().value)
                    >= priors.cost(belief, belief.value)) {
                return false;
            }
            partner.belief().value = partner.value();
        }
        belief.value = likeliest;
        return true;
    }

    /**
     * A retpoline needs the same packets as the branch that it replaces, but its return goes astray. A processor that then forgets
     * the open calls spells out their returns, which it has no other reason to do.
     */
    private void weighRetpolines() {
        Belief retpoline = beliefs.feature(beliefs.sites.retpolineFeature);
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
        int[][] returns = walker.returns;
        Arrays.fill(returns[0], 0);
        Arrays.fill(returns[1], 0);
        belief.trial = value;
        boolean fits = firstMisfit(Solver.evidenceOn(belief)) == null;
        belief.trial = Belief.NO_TRIAL;
        return !fits || returns[0][0] == 0 ? -1 : returns[0][1] + Math.min(returns[1][0], returns[1][1]);
    }

    void judge() {
        for (Belief belief : beliefs.all) {
            if (!belief.isFixed) {
                judge(belief);
            }
        }
    }

    private void judge(Belief belief) {
        Priors.Prior prior = priors.of(belief);
        boolean isStated = prior.isStated() && prior.value() == belief.value;
        boolean hasRival = belief.decision.isOpen() || !belief.hasRun();
        for (int value = 0; belief.hasRun() && value < belief.decision.size(); value++) {
            if (value == belief.value) {
                continue;
            }
            List<Change> partners = whatMakesItFit(belief, value);
            belief.contradicted.set(value, partners == null);
            hasRival |= partners != null;
            if (partners != null && !isStated) {
                markDependents(belief, value, partners);
            }
        }
        belief.status = !hasRival ? Belief.Status.PROVED : isStated ? Belief.Status.GIVEN : Belief.Status.ASSUMED;
        belief.reason = !hasRival
                ? (belief.flips.isEmpty() ? "anything else contradicts the trace" : "it changes during the trace")
                : prior.value() == belief.value ? prior.reason() : "the likeliest that fits the trace";
    }

    /** Null if the value contradicts the trace, even with one other change. Otherwise that change, if one is needed. */
    private @Nullable List<Change> whatMakesItFit(Belief belief, int value) {
        belief.trial = value;
        try {
            Stretch misfit = firstMisfit(Solver.evidenceOn(belief));
            if (misfit == null) {
                return List.of();
            }
            boolean isLikely = priors.cost(belief, value) < FAR_FETCHED;
            for (Change partner : new Repair(walker, priors, misfit)
                    .singles(
                            Solver.QUICK,
                            (other, otherValue) -> isLikely
                                    && !other.equals(belief)
                                    && priors.cost(other, otherValue) < FAR_FETCHED)) {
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

    private @Nullable Stretch firstMisfit(List<Stretch> stretches) {
        for (Stretch stretch : stretches) {
            if (!walker.fits(stretch)) {
                return stretch;
            }
        }
        return null;
    }

    private void markDependents(Belief belief, int rival, List<Change> partners) {
        walker.tally = 1;
        firstMisfit(Solver.evidenceOn(belief));
        walker.tally = -1;
        belief.trial = rival;
        partners.forEach(partner -> partner.belief().trial = partner.value());
        firstMisfit(Solver.evidenceOn(belief));
        belief.trial = Belief.NO_TRIAL;
        partners.forEach(partner -> partner.belief().trial = Belief.NO_TRIAL);
        walker.tally = 0;
        for (Hop hop : walker.tallied) {
            for (int i = 0; hop.surplus > 0 && i < hop.block.count; i++) {
                dependents.putIfAbsent(hop.block.address(i), belief);
            }
            hop.surplus = 0;
        }
        walker.tallied.clear();
    }
}
