package dev.pugmark.trace.kernel;

import dev.pugmark.trace.kernel.Repair.Change;
import dev.pugmark.trace.kernel.Repair.Trial;
import dev.pugmark.trace.kernel.Walker.Use;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/** Walks the trace once from start to end, and changes the beliefs wherever they contradict it. */
final class Solver {
    /** A decision is checked against this many stretches at most, which keeps the work linear. */
    static final int MOST_STRETCHES = 64;

    static final Repair.Effort QUICK = new Repair.Effort(32, 30, false);

    private static final List<Repair.Effort> EFFORTS =
            List.of(QUICK, new Repair.Effort(32, 30, true), new Repair.Effort(400, 60, true));
    private static final double CHEAP = 11;
    private static final double LEAST_SCORE = 4;
    private static final double COST_OF_A_FLIP = 9;
    private static final int MOST_ATTEMPTS = 6;
    private static final int MOST_DEPTH = 2;

    /** With more places than this that nothing explains, the file is not the kernel that ran. */
    private static final int MOST_HOPELESS_PLACES = 100;

    /** The steps that searches may take before the first event, and for each one. Past that, contradictions are left. */
    private static final long FIRST_ALLOWANCE = 20_000_000;

    private static final long ALLOWANCE_PER_EVENT = 20;

    /** Whether beliefs have changed since the uses of some stretch were noted. */
    boolean isStale;

    private final Beliefs beliefs;
    private final Walker walker;
    private final Priors priors;
    private final Targets targets;
    private final LongOpenHashSet hopeless = new LongOpenHashSet();
    private final List<Stretch> kept = new ArrayList<>();
    private int unexplained;
    private long mostWork;

    Solver(Beliefs beliefs, Walker walker, Priors priors, Targets targets) {
        this.beliefs = beliefs;
        this.walker = walker;
        this.priors = priors;
        this.targets = targets;
        mostWork = walker.work + FIRST_ALLOWANCE;
    }

    /** The contradictions that no change of the beliefs removes. */
    int unexplained() {
        return unexplained;
    }

    void solve(List<Stretch> stretches) {
        for (Stretch stretch : stretches) {
            mostWork += ALLOWANCE_PER_EVENT * stretch.events().size();
            Use resume = null;
            while (!walker.walk(stretch, resume, Walker.TO_THE_END)) {
                long address = walker.address;
                int event = walker.event;
                resume = walker.lastUse;
                if (!hopeless.contains(address)
                        && hopeless.size() < MOST_HOPELESS_PLACES
                        && walker.work < mostWork
                        && mend(stretch, 0)) {
                    resume = null;
                } else {
                    hopeless.add(address);
                    stretch.giveUpAt(event);
                    unexplained++;
                }
            }
            if (noteUses(stretch)) {
                kept.add(stretch);
            } else {
                stretch.release();
            }
        }
    }

    /** Finds out afresh which sites run, if that may have changed. */
    void survey() {
        if (!isStale) {
            return;
        }
        isStale = false;
        beliefs.all.forEach(Belief::forgetUses);
        for (Stretch stretch : kept) {
            walker.fits(stretch);
            noteUses(stretch);
        }
    }

    /** Whether the stretch that was just walked is worth keeping. */
    private boolean noteUses(Stretch stretch) {
        boolean isKept = false;
        long noted = walker.work;
        BitSet doubtful = doubtfulEvents(stretch);
        for (Use use = walker.lastUse; use != null; use = use.previous()) {
            boolean isSound = !doubtful.get(use.event());
            for (Belief belief : use.variant().asked) {
                belief.hasSoundUse |= isSound;
                isKept |= use.variant().notedIn != noted && belief.noteUse(use.site(), stretch, MOST_STRETCHES);
            }
            use.variant().notedIn = noted;
        }
        return isKept;
    }

    /** Near these, a fit may be luck: some function that was not thought of might fit as well. */
    private BitSet doubtfulEvents(Stretch stretch) {
        IntArrayList centres = new IntArrayList(stretch.failures());
        boolean hasGuesses = beliefs.all.stream().anyMatch(Solver::isGuessed);
        for (Use use = hasGuesses ? walker.lastUse : null; use != null; use = use.previous()) {
            for (Belief belief : use.variant().asked) {
                if (isGuessed(belief)) {
                    centres.add(use.event());
                }
            }
        }
        BitSet doubtful = new BitSet();
        centres.forEach(event -> doubtful.set(Math.max(0, event - QUICK.window()), event + QUICK.window()));
        return doubtful;
    }

    private static boolean isGuessed(Belief belief) {
        return belief.decision.isOpen() && !belief.isFixed && (belief.value != 0 || !belief.flips.isEmpty());
    }

    /** Takes the walk past the contradiction that it has just met, so that all before it still fits. */
    private boolean mend(Stretch stretch, int depth) {
        Repair repair = new Repair(walker, priors, stretch);
        Set<List<Object>> refuted = new HashSet<>();
        Trial flip = null;
        for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
            Trial trial = search(
                    repair, depth == 0 && attempt == 0, (belief, value) -> !refuted.contains(List.of(belief, value)));
            if (trial == null || (flip != null && trial.score() < flip.score() - COST_OF_A_FLIP)) {
                break;
            }
            List<Change> causes = repair.causes(trial);
            if (causes.stream()
                    .anyMatch(change ->
                            change.belief().flipBefore(stretch, change.use().event()) != null)) {
                flip = depth == 0 ? trial : null;
                break;
            } else if (adopt(causes, stretch, repair.event, depth)) {
                return true;
            }
            List<Change> overturned =
                    causes.stream().filter(repair::wasUsedBefore).toList();
            (overturned.isEmpty() ? causes : overturned)
                    .forEach(change -> refuted.add(List.of(change.belief(), change.value())));
            if (flip == null
                    && depth == 0
                    && trial.isThrough()
                    && !overturned.isEmpty()
                    && overturned.stream()
                            .allMatch(change -> change.belief().decision.isDynamic())) {
                flip = trial;
            }
        }
        return flip != null && flip(repair, flip, stretch);
    }

    private @Nullable Trial search(Repair repair, boolean isThorough, BiPredicate<Belief, Integer> isAllowed) {
        Trial best = null;
        for (Repair.Effort effort : isThorough ? EFFORTS : EFFORTS.subList(0, 2)) {
            best = better(best, repair.search(effort, isAllowed));
            if (best != null
                    && best.isThrough()
                    && repair.causes(best).stream().mapToDouble(Change::cost).sum() <= CHEAP) {
                return best;
            }
        }
        if (isThorough && (best == null || !best.isThrough()) && targets.tryEveryFunction(repair, QUICK.window())) {
            best = better(best, repair.search(EFFORTS.get(1), isAllowed));
        }
        return best != null && best.score() >= LEAST_SCORE ? best : null;
    }

    private static @Nullable Trial better(@Nullable Trial one, @Nullable Trial other) {
        return one == null || (other != null && other.score() > one.score()) ? other : one;
    }

    /** What fitted before may have done so by two errors that cancel, so it gets the chance to be mended too. */
    private boolean adopt(List<Change> changes, Stretch stretch, int event, int depth) {
        int[] saved = beliefs.save();
        Set<Stretch> earlier = new LinkedHashSet<>();
        for (Change change : changes) {
            change.belief().value = change.value();
            change.belief().isFixed = true;
            earlier.addAll(evidenceOn(change.belief()));
        }
        earlier.remove(stretch);
        boolean holds = holdsUpTo(stretch, event, depth);
        for (Stretch other : earlier) {
            holds = holds && holdsUpTo(other, Walker.TO_THE_END, depth);
        }
        // Mending those may have undone this.
        holds = holds && (walker.fits(stretch) || walker.event > event);
        changes.forEach(change -> change.belief().isFixed = false);
        if (!holds) {
            beliefs.restore(saved);
        }
        isStale |= holds && !earlier.isEmpty();
        return holds;
    }

    static List<Stretch> evidenceOn(Belief belief) {
        return belief.firstStretches(2 * MOST_STRETCHES);
    }

    private boolean holdsUpTo(Stretch stretch, int event, int depth) {
        for (int mends = 0; !walker.fits(stretch) && walker.event <= event; mends++) {
            if (depth + 1 >= MOST_DEPTH || mends == MOST_ATTEMPTS || !mend(stretch, depth + 1)) {
                return false;
            }
        }
        return true;
    }

    /** Keys that fitted until here have changed their value while the trace ran. */
    private boolean flip(Repair repair, Trial trial, Stretch stretch) {
        int[] saved = beliefs.save();
        List<Belief> flipped = new ArrayList<>();
        for (Change change : repair.causes(trial)) {
            if (repair.wasUsedBefore(change) && change.belief().decision.isDynamic()) {
                change.belief().flips.add(new Belief.Flip(stretch, change.use().event(), change.value()));
                flipped.add(change.belief());
            } else {
                change.belief().value = change.value();
            }
        }
        if (walker.fits(stretch) || walker.event > repair.event) {
            isStale = true;
            return true;
        }
        flipped.forEach(belief -> belief.flips.removeLast());
        beliefs.restore(saved);
        return false;
    }
}
