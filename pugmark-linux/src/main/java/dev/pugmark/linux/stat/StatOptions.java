package dev.pugmark.linux.stat;

import dev.pugmark.linux.event.EventGroup;
import dev.pugmark.linux.host.Topology;
import dev.pugmark.linux.open.Scope;
import java.util.List;

/** What to count. Set the fields, then give it to a {@link Stat}. */
public final class StatOptions {
    /** The command to run. With another scope, it sets how long counting lasts. */
    public List<String> command = List.of();

    public Scope scope = Scope.COMMAND;
    public List<EventGroup> events = List.of();
    public int repeats = 1;

    /** Print the counts this often; 0 to print them once, at the end. */
    public long intervalMillis;

    /** Stop after this many intervals; 0 for no limit. */
    public int intervalCount;

    /** Negative to count nothing until {@link #control} says so. */
    public long delayMillis;

    /** Stop after counting for this long; 0 for no limit. */
    public long timeoutMillis;

    /** Where commands come from, in the syntax of {@code --control}; empty for nowhere. */
    public String control = "";

    public Aggregation aggregation = Aggregation.ALL;
    public Topology topology = Topology.live();

    /** One line for all the kinds of core of a hybrid processor. */
    public boolean mergeCores;

    /** The events of perf's default, and of each further {@code -d}. Those that make a ratio are grouped. */
    public static String usualEvents(boolean cpuWide) {
        return (cpuWide ? "cpu-clock" : "task-clock")
                + ",context-switches,cpu-migrations,page-faults,{cycles,instructions}:W,{branches,branch-misses}:W";
    }

    /** The events that each {@code -d} adds. */
    public static List<String> detailedEvents(int level) {
        List<String> levels = List.of(
                "{L1-dcache-loads,L1-dcache-load-misses}:W,{LLC-loads,LLC-load-misses}:W",
                "{L1-icache-loads,L1-icache-load-misses}:W,{dTLB-loads,dTLB-load-misses}:W,{iTLB-loads,iTLB-load-misses}:W",
                "{L1-dcache-prefetches,L1-dcache-prefetch-misses}:W");
        return levels.subList(0, Math.min(level, levels.size()));
    }
}
