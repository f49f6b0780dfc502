package dev.pugmark.linux.count;

import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.open.OpenEvent;
import dev.pugmark.linux.open.Target;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The events that are shown as one: a name's instances on the kinds of core of a hybrid processor, or on the units of
 * an uncore PMU.
 *
 * @param members places in the list of open events
 */
public record Tally(String name, List<OpenEvent> events, List<Integer> members) {
    /** With {@code mergeCores}, events keep the name that the user typed. */
    public static List<Tally> of(List<OpenEvent> events, boolean mergeCores) {
        List<Tally> tallies = new ArrayList<>();
        for (int i = 0; i < events.size(); i++) {
            OpenEvent event = events.get(i);
            String typed = event.spec().setting(EventSpec.TYPED);
            String name = mergeCores && !typed.isEmpty() ? typed : event.spec().name();
            Tally home = null;
            for (Tally tally : tallies) {
                home = tally.name.equals(name) && tally.lacksPmuOf(event) ? tally : home;
            }
            if (home == null) {
                home = new Tally(name, new ArrayList<>(), new ArrayList<>());
                tallies.add(home);
            }
            home.events.add(event);
            home.members.add(i);
        }
        return tallies;
    }

    public EventSpec spec() {
        return events.getFirst().spec();
    }

    public long value(long[] values) {
        return sum(values, CounterSet.VALUE);
    }

    public long running(long[] values) {
        return sum(values, CounterSet.RUNNING);
    }

    /** A thread's events on the several kinds of core are all enabled at once, and take turns to run. */
    public long enabled(long[] values) {
        if (events.size() == 1 || !followsThreads()) {
            return sum(values, CounterSet.ENABLED);
        }
        return Math.max(values[members.getFirst() * CounterSet.WIDTH + CounterSet.ENABLED], running(values));
    }

    /** Replaces the count with an exact one that was measured otherwise, over {@code nanos}. */
    public void set(long[] values, long count, long nanos) {
        for (int member : members) {
            Arrays.fill(values, member * CounterSet.WIDTH, (member + 1) * CounterSet.WIDTH, 0);
        }
        int first = members.getFirst() * CounterSet.WIDTH;
        values[first + CounterSet.VALUE] = count;
        values[first + CounterSet.ENABLED] = nanos;
        values[first + CounterSet.RUNNING] = nanos;
    }

    /** Whether the two counted during the same moments, so that their ratio means something. */
    public boolean ranWith(Tally other, long[] values) {
        if (running(values) == 0 || other.running(values) == 0) {
            return false;
        }
        return events.getFirst().leader().equals(other.events.getFirst().leader())
                || (running(values) >= enabled(values) && other.running(values) >= other.enabled(values));
    }

    private boolean followsThreads() {
        List<OpenEvent.Instance> instances = events.getFirst().instances();
        return instances.isEmpty() || instances.getFirst().target().thread() != Target.ANY;
    }

    private boolean lacksPmuOf(OpenEvent event) {
        for (OpenEvent member : events) {
            if (member.leader().spec().pmu().equals(event.leader().spec().pmu())) {
                return false;
            }
        }
        return !event.leader().spec().cpus().isEmpty();
    }

    private long sum(long[] values, int field) {
        long sum = 0;
        for (int i = 0; i < members.size(); i++) {
            sum += values[members.get(i) * CounterSet.WIDTH + field];
        }
        return sum;
    }
}
