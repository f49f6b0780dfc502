package dev.pugmark.trace.calls;

import dev.pugmark.machine.image.Location;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Step;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The call stack of each thread of a flow. */
public final class CallStacks {
    /** For those who only look at the stacks. */
    public static final CallStack.Observer UNOBSERVED = new CallStack.Observer() {
        @Override
        public void entered(CallStack stack, FrameChange how) {}

        @Override
        public void leaving(CallStack stack, FrameChange how) {}
    };

    private final Map<Integer, CallStack> stacks = new TreeMap<>();
    private final CallStack.Observer observer;
    private final Predicate<Location> wanted;
    private @Nullable CallStack last;
    private int lastKey;

    /** {@code wanted} chooses the functions that {@link CallStack#wantedDepth} looks for. */
    public CallStacks(CallStack.Observer observer, Predicate<Location> wanted) {
        this.observer = observer;
        this.wanted = wanted;
    }

    public CallStack of(Step step) {
        if (last == null || lastKey != step.threadKey()) {
            lastKey = step.threadKey();
            last = stacks.computeIfAbsent(lastKey, _ -> new CallStack(observer, wanted));
        }
        return last;
    }

    /** Follows a step that is not shown, so that the stacks are right at the next one that is. */
    public void skip(Step step) {
        if (step.mark == Mark.EVENT) {
            return;
        }
        CallStack stack = of(step);
        stack.hide();
        if (step.mark != null) {
            stack.mark(step);
            return;
        }
        for (int i = step.from; i < step.to; i++) {
            stack.pass(step.blocks[i], step);
        }
    }

    /** Ends the frames that are still open. */
    public void finish() {
        stacks.values().forEach(CallStack::finish);
    }
}
