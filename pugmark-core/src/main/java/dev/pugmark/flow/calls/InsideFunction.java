package dev.pugmark.flow.calls;

import dev.pugmark.flow.Flow;
import dev.pugmark.flow.Step;
import dev.pugmark.image.Location;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The part of a flow that runs inside the calls of one function, callees included. */
public final class InsideFunction implements Flow {
    private final Flow whole;
    private final CallStacks stacks;
    private @Nullable Step run;
    private @Nullable Step part;
    private int next;

    public InsideFunction(Flow whole, Predicate<Location> function) {
        this.whole = whole;
        stacks = new CallStacks(CallStacks.UNOBSERVED, function);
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
                CallStack stack = stacks.of(step);
                stack.mark(step);
                if (isInside(stack)) {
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
            stack.arrive(step.blocks[next++], step);
            if (isInside(stack)) {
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

    private static boolean isInside(CallStack stack) {
        return stack.wantedDepth() < stack.depth();
    }

    @Override
    public void close() {
        whole.close();
    }
}
