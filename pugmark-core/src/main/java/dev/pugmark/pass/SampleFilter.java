package dev.pugmark.pass;

import dev.pugmark.binary.symbols.Spellings;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.state.Task;
import dev.pugmark.recording.records.SampleReader;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/** Which samples are wanted. An empty set or list allows everything. */
public record SampleFilter(
        Set<String> comms,
        IntSet pids,
        IntSet tids,
        IntSet cpus,
        List<TimeRange> times,
        Set<String> dsos,
        Set<String> symbols) {
    public static final SampleFilter NONE =
            new SampleFilter(Set.of(), IntSet.of(), IntSet.of(), IntSet.of(), List.of(), Set.of(), Set.of());

    /** In nanoseconds, with both ends included. */
    public record TimeRange(long from, long to) {}

    /** Without the choice by binary and function, since a sample's branches pass through many. */
    public SampleFilter anywhere() {
        return new SampleFilter(comms, pids, tids, cpus, times, Set.of(), Set.of());
    }

    /** Samples outside the chosen CPUs and times do not count at all, not even in the total of percentages. */
    boolean inScope(SampleReader sample) {
        if (!cpus.isEmpty() && !cpus.contains(sample.cpu)) {
            return false;
        }
        for (int i = 0; i < times.size(); i++) {
            if (sample.time >= times.get(i).from()
                    && sample.time <= times.get(i).to()) {
                return true;
            }
        }
        return times.isEmpty();
    }

    /** The parts of a stretch of time that are chosen, in order. */
    List<TimeRange> partsOf(long start, long end) {
        if (times.isEmpty()) {
            return List.of(new TimeRange(start, end));
        }
        List<TimeRange> parts = new ArrayList<>();
        long done = start;
        for (TimeRange range :
                times.stream().sorted(Comparator.comparingLong(TimeRange::from)).toList()) {
            if (Math.max(done, range.from()) < Math.min(end, range.to())) {
                parts.add(new TimeRange(Math.max(done, range.from()), Math.min(end, range.to())));
                done = parts.getLast().to();
            }
        }
        return parts;
    }

    boolean allows(Task task) {
        return (pids.isEmpty() || pids.contains(task.pid()))
                && (tids.isEmpty() || tids.contains(task.tid()))
                && (comms.isEmpty() || comms.contains(task.comm()));
    }

    boolean allows(Location sampled, boolean inline) {
        Image image = sampled.image();
        if (!dsos.isEmpty() && !dsos.contains(image.shortName()) && !dsos.contains(image.path())) {
            return false;
        }
        if (symbols.isEmpty()) {
            return true;
        }
        Symbol symbol = sampled.symbol();
        return (symbol != null && !Collections.disjoint(symbols, symbol.spellings()))
                || (inline
                        && !sampled.inlined().isEmpty()
                        && !Collections.disjoint(
                                symbols, Spellings.of(sampled.inlined().getFirst())));
    }
}
