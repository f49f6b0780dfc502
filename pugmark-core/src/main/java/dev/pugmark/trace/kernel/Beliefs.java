package dev.pugmark.trace.kernel;

import dev.pugmark.trace.patch.Choices;
import dev.pugmark.trace.patch.Decision;
import dev.pugmark.trace.patch.PatchSites;
import dev.pugmark.trace.patch.Site;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A belief for every decision of a kernel. As choices, they give the values at the start of the trace. */
final class Beliefs implements Choices {
    final PatchSites sites;
    final List<Belief> all = new ArrayList<>();

    Beliefs(PatchSites sites) {
        this.sites = sites;
        for (Decision decision : sites.decisions.all()) {
            all.add(new Belief(decision));
        }
    }

    Belief about(Decision decision) {
        return all.get(decision.id);
    }

    @Nullable
    Belief named(String name) {
        Decision decision = sites.decisions.named(name);
        return decision == null ? null : about(decision);
    }

    /** By a feature's number, or the address of a key or a pointer. */
    @Nullable
    Belief subject(long subject) {
        Decision decision = subject == -1 || subject == 0 ? null : sites.decisions.about(subject);
        return decision == null ? null : about(decision);
    }

    @Override
    public int of(Decision decision) {
        return about(decision).value;
    }

    /** The text of a site if one decision had another value. */
    byte[] textWith(Site site, Belief changed, int value) {
        return site.textFor(decision -> decision.equals(changed.decision) ? value : of(decision))
                .bytes();
    }

    int[] save() {
        int[] values = new int[all.size()];
        Arrays.setAll(values, id -> all.get(id).value);
        return values;
    }

    void restore(int[] values) {
        for (int id = 0; id < values.length; id++) {
            all.get(id).value = values[id];
        }
    }
}
