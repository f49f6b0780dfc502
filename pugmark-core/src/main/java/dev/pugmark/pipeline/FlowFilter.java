package dev.pugmark.pipeline;

import dev.pugmark.PugmarkException;
import dev.pugmark.flow.Flow;
import dev.pugmark.flow.NarrowedFlow;
import dev.pugmark.flow.Step;
import dev.pugmark.flow.Trace;

/** Chooses the steps of a flow by the CPU, time and thread that a {@link SampleFilter} names. */
public final class FlowFilter {
    private FlowFilter() {}

    public static Flow narrow(Flow flow, Trace trace, SampleFilter filter) {
        if (!filter.cpus().isEmpty() && trace.streams().stream().anyMatch(stream -> stream.cpu() < 0)) {
            throw new PugmarkException(
                    "--cpu cannot choose in a trace that does not name its CPUs. Record without --per-thread");
        }
        boolean allowsAll = filter.cpus().isEmpty()
                && filter.times().isEmpty()
                && filter.pids().isEmpty()
                && filter.tids().isEmpty()
                && filter.comms().isEmpty();
        return allowsAll ? flow : new NarrowedFlow(flow, step -> allows(filter, step));
    }

    static Flow narrowByTime(Flow flow, SampleFilter filter) {
        return filter.times().isEmpty() ? flow : new NarrowedFlow(flow, step -> isInTime(filter, step));
    }

    private static boolean allows(SampleFilter filter, Step step) {
        return filter.allows(step.task)
                && (filter.cpus().isEmpty() || filter.cpus().contains(step.stream.cpu()))
                && isInTime(filter, step);
    }

    private static boolean isInTime(SampleFilter filter, Step step) {
        for (SampleFilter.TimeRange range : filter.times()) {
            if (step.time >= range.from() && step.time <= range.to()) {
                return true;
            }
        }
        return filter.times().isEmpty();
    }
}
