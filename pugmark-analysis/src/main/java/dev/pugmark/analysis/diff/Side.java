package dev.pugmark.analysis.diff;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.analysis.profile.CallTree;
import dev.pugmark.analysis.profile.FunctionLabel;
import dev.pugmark.analysis.profile.Measure;
import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.profile.Selection;
import dev.pugmark.base.text.Printable;
import dev.pugmark.pass.Timing;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.stack.frame.Frame;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One of the two profiles of a comparison: the events of each function, by the name that it is matched under. */
public final class Side {
    private final Selection selection;
    private final Event event;
    private final Map<String, Long> weights = new HashMap<>();
    /** By name, the function as it was first seen; as a real function if it was ever one. */
    private final Map<String, FunctionLabel> routines = new HashMap<>();

    private long samples;
    private long total;
    private double squares;

    /** With {@code children}, a function's weight includes its callees'. */
    Side(Profile profile, Event event, boolean children) {
        selection = new Selection(profile, event, Measure.PERIOD, List.of());
        this.event = event;
        NamedProfile<String> named = profile.named(this::nameOf);
        long[] sums = new long[named.names().size()];
        int[] lastEntry = new int[sums.length];
        CallTree tree = named.tree();
        for (int entry = 0; entry < named.counts().size(); entry++) {
            long weight = selection.weightOf(named, entry);
            if (weight == 0) {
                continue;
            }
            samples += named.counts().samples(entry);
            total += weight;
            squares += (double) weight
                    * (isOfDurations()
                            ? Grain.of(named.contextOf(entry))
                            : (double) weight / named.counts().samples(entry));
            for (int node = named.counts().node(entry);
                    node != CallTree.ROOT;
                    node = children ? tree.parent(node) : CallTree.ROOT) {
                // A recursive function counts once.
                sums[tree.label(node)] += lastEntry[tree.label(node)] == entry + 1 ? 0 : weight;
                lastEntry[tree.label(node)] = entry + 1;
            }
        }
        for (int label = 0; label < sums.length; label++) {
            String name = named.names().get(label);
            if (sums[label] != 0 && requireNonNull(routines.get(name)).kind() != FunctionLabel.Kind.INCOMPLETE) {
                weights.put(name, sums[label]);
            }
        }
        if (total == 0) {
            throw new PugmarkException(name() + " has no samples of " + event.name()
                    + (profile.summary().quality().samples(event) > 0 ? " that pass the filters" : "")
                    + ", so there is nothing to compare");
        }
    }

    private String nameOf(Frame frame) {
        String name = StableName.of(frame);
        FunctionLabel known = routines.get(name);
        if (known == null || known.kind() == FunctionLabel.Kind.INLINED) {
            FunctionLabel routine = FunctionLabel.of(frame);
            routines.put(name, new FunctionLabel(Printable.of(name), routine.binary(), routine.kind()));
        }
        return name;
    }

    public Selection selection() {
        return selection;
    }

    public Event event() {
        return event;
    }

    /** Whether it has nanoseconds of waiting or wall time. */
    public boolean isOfDurations() {
        return Timing.isMade(event);
    }

    /** Of the recording. */
    public String name() {
        return selection.profile().summary().data().input().name();
    }

    /** How many samples of equal periods would tell as much as these do. Infinite for exact counts. */
    public double effectiveSamples() {
        return selection.profile().isExact(event) ? Double.POSITIVE_INFINITY : (double) total * total / squares;
    }

    public long samples() {
        return samples;
    }

    public long total() {
        return total;
    }

    Set<String> functions() {
        return weights.keySet();
    }

    long weightOf(String function) {
        return weights.getOrDefault(function, 0L);
    }

    @Nullable
    FunctionLabel routine(String function) {
        return routines.get(function);
    }
}
