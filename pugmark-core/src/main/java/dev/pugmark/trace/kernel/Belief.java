package dev.pugmark.trace.kernel;

import dev.pugmark.trace.patch.Decision;
import dev.pugmark.trace.patch.Site;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What is thought of one decision, and on what grounds. */
public final class Belief {
    static final int NO_TRIAL = -1;

    /** How sure it is. */
    public enum Status {
        /** Every other value contradicts the trace. */
        PROVED,
        /** The trace fits several values. */
        ASSUMED,
        /** The user, the recording or the live text says so. */
        GIVEN;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** From an event of a stretch on, its stream sees another value. */
    record Flip(Stretch stretch, int event, int value) {}

    final Decision decision;
    int value;

    /** Stands in for the value while something is tried. */
    int trial = NO_TRIAL;

    /** No search may change it. */
    boolean isFixed;

    /** In the order of the trace. */
    final List<Flip> flips = new ArrayList<>(0);

    /** The first stretches in which it is used, and those in which one of its sites first runs. */
    final List<Stretch> stretches = new ArrayList<>(0);

    /** The stretches in which one of its sites first runs. */
    final List<Stretch> debuts = new ArrayList<>(0);

    final Set<Site> sites = new LinkedHashSet<>(0);
    final BitSet contradicted = new BitSet(0);
    /** Whether it was used somewhere away from guessed functions and from places that nothing explains. */
    boolean hasSoundUse;

    Status status = Status.ASSUMED;
    String reason = "";

    Belief(Decision decision) {
        this.decision = decision;
    }

    int valueAt(Stretch stretch, int event) {
        if (trial != NO_TRIAL) {
            return trial;
        }
        Flip flip = flips.isEmpty() ? null : flipBefore(stretch, event);
        return flip == null ? value : flip.value;
    }

    @Nullable
    Flip flipBefore(Stretch stretch, int event) {
        for (Flip flip : flips.reversed()) {
            if (flip.stretch.stream.equals(stretch.stream)
                    && (flip.stretch.number < stretch.number
                            || (flip.stretch.number == stretch.number && flip.event <= event))) {
                return flip;
            }
        }
        return null;
    }

    void give(int given, String source) {
        value = given;
        isFixed = true;
        status = Status.GIVEN;
        reason = source;
    }

    List<Stretch> firstStretches(int most) {
        return stretches.subList(0, Math.min(stretches.size(), most));
    }

    void forgetUses() {
        stretches.clear();
        debuts.clear();
        hasSoundUse = false;
        sites.clear();
    }

    /** False if the stretch adds nothing to what is known of it. */
    boolean noteUse(Site site, Stretch stretch, int mostStretches) {
        boolean isNew = sites.add(site);
        if (isNew && (debuts.isEmpty() || !debuts.getLast().equals(stretch))) {
            debuts.add(stretch);
        }
        return (isNew || stretches.size() < mostStretches)
                && (stretches.isEmpty() || !stretches.getLast().equals(stretch))
                && stretches.add(stretch);
    }

    boolean hasRun() {
        return !sites.isEmpty();
    }

    /** As {@code --assume} takes it. */
    String setting() {
        return decision.name + "=" + decision.value(value);
    }
}
