package dev.pugmark.trace.flow;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A run's time is that of the last instruction of its first block; the instructions before have an earlier one. This gives those
 * a step of their own wherever only one of the two times is wanted.
 */
public final class SplitAtTimes implements Flow {
    private final Flow whole;
    private final LongPredicate isWanted;
    private final ArrayDeque<Step> parts = new ArrayDeque<>();

    public SplitAtTimes(Flow whole, LongPredicate isWanted) {
        this.whole = whole;
        this.isWanted = isWanted;
    }

    @Override
    public @Nullable Step next() {
        Step step = parts.isEmpty() ? whole.next() : parts.remove();
        if (step == null
                || step.mark != null
                || step.earlierTime == 0
                || isWanted.test(step.earlierTime) == isWanted.test(step.time)) {
            return step;
        }
        Block first = step.blocks[step.from];
        Block last = first.count == 1 ? null : first.code.blockAt(first.last, first.reader);
        if (last == null) {
            return step;
        }
        Step early = step.single(step.from, first.prefix(first.count - 1));
        early.targets[0] = FlowBatch.NOT_TAKEN;
        early.time = step.earlierTime;
        early.isTimed = false;
        early.endsTrace = false;
        Step late = new Step(step.stream);
        late.narrow(step, step.from, step.to);
        late.blocks = Arrays.copyOf(step.blocks, step.to);
        late.blocks[step.from] = last.count == 1 ? last : last.prefix(1);
        late.instructions -= early.instructions;
        late.earlierTime = late.time;
        parts.add(late);
        return early;
    }

    @Override
    public void close() {
        whole.close();
    }
}
