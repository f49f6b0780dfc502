package dev.pugmark.trace.calls;

import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.Step;
import org.jspecify.annotations.Nullable;

/** The part of a flow that runs inside the calls of one function, callees included. */
public final class InsideFunction implements Flow {
    private final Flow whole;
    private final CallStacks stacks;
    private @Nullable Step run;
    private @Nullable Step part;
    private int next;

    /** {@code stacks} look for the function, and are told by the caller of any steps that {@code whole} lacks. */
    public InsideFunction(Flow whole, CallStacks stacks) {
        this.whole = whole;
        this.stacks = stacks;
    }

    /** Whether no instruction so far was inside the function. */
    public boolean isEmpty() {
        return part == null;
    }

    @Override
    public @Nullable Step next() {
        while (true) {
            Step found = run == null ? null : nextPart(run);
            if (found != null) {
                return found;
            }
            Step step = whole.next();
            run = step == null || step.mark != null ? null : step;
            if (step == null) {
                return null;
            }
            next = step.from;
            if (step.mark != null) {
                stacks.of(step).mark(step);
                if (stacks.of(step).isInChosenCall()) {
                    return step;
                }
            }
        }
    }

    private @Nullable Step nextPart(Step step) {
        CallStack stack = stacks.of(step);
        int from = -1;
        int to = step.to;
        while (next < step.to) {
            stack = stack.arrive(step, next++);
            if (stack.isInChosenCall()) {
                from = from < 0 ? next - 1 : from;
            } else if (from >= 0) {
                to = next - 1;
                break;
            }
        }
        if (from < 0) {
            return null;
        }
        part = part == null ? new Step(step.stream) : part;
        part.narrow(step, from, to);
        return part;
    }

    @Override
    public void close() {
        whole.close();
    }
}
