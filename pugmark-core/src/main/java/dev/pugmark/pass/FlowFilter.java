package dev.pugmark.pass;

import dev.pugmark.PugmarkException;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.NarrowedFlow;
import dev.pugmark.trace.flow.SplitAtTimes;
import dev.pugmark.trace.flow.Step;
import dev.pugmark.trace.flow.Trace;
import java.util.function.Consumer;

/** Chooses the steps of a flow by the CPU, time and thread that a {@link SampleFilter} names. */
public final class FlowFilter {
    private final SampleFilter filter;
    private boolean hasMatched;

    public FlowFilter(Trace trace, SampleFilter filter) {
        this.filter = filter;
        if (!filter.cpus().isEmpty() && trace.streams().stream().anyMatch(stream -> stream.cpu() < 0)) {
            throw new PugmarkException(
                    "--cpu cannot choose in a trace that does not name its CPUs. Record without --per-thread");
        }
    }

    /** {@code skipped} gets the steps that the chosen threads took at other times or on other CPUs. */
    public Flow narrow(Flow flow, Consumer<Step> skipped) {
        return allowsAll() ? flow : new NarrowedFlow(splitAtTimes(flow, filter), step -> choose(step, skipped));
    }

    /** Whether there is something to choose by, and no step so far was chosen. */
    public boolean matchedNothing() {
        return !hasMatched && !allowsAll();
    }

    static Flow narrowByTime(Flow flow, SampleFilter filter) {
        return filter.times().isEmpty()
                ? flow
                : new NarrowedFlow(splitAtTimes(flow, filter), step -> isInTime(filter, step.time));
    }

    private static Flow splitAtTimes(Flow flow, SampleFilter filter) {
        return filter.times().isEmpty() ? flow : new SplitAtTimes(flow, time -> isInTime(filter, time));
    }

    private boolean allowsAll() {
        return filter.cpus().isEmpty()
                && filter.times().isEmpty()
                && filter.pids().isEmpty()
                && filter.tids().isEmpty()
                && filter.comms().isEmpty();
    }

    private boolean choose(Step step, Consumer<Step> skipped) {
        if (!filter.allows(step.task)) {
            return false;
        }
        if ((filter.cpus().isEmpty() || filter.cpus().contains(step.stream.cpu())) && isInTime(filter, step.time)) {
            hasMatched = true;
            return true;
        }
        skipped.accept(step);
        return false;
    }

    private static boolean isInTime(SampleFilter filter, long time) {
        for (SampleFilter.TimeRange range : filter.times()) {
            if (time >= range.from() && time <= range.to()) {
                return true;
            }
        }
        return filter.times().isEmpty();
    }
}
