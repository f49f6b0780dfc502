package dev.pugmark.trace.flow;

import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The steps of a flow that pass a test. */
public record NarrowedFlow(Flow whole, Predicate<Step> wanted) implements Flow {
    @Override
    public @Nullable Step next() {
        Step step = whole.next();
        while (step != null && !wanted.test(step)) {
            step = whole.next();
        }
        return step;
    }

    @Override
    public void close() {
        whole.close();
    }
}
