package dev.pugmark.flow;

import org.jspecify.annotations.Nullable;

/** What ran, in time order over all CPUs. */
public interface Flow extends AutoCloseable {
    /** Null at the end. The step is valid until the next call. */
    @Nullable
    Step next();

    /** Reads the flow to its end. */
    default long countInstructions() {
        long count = 0;
        for (Step step; (step = next()) != null; ) {
            count += step.mark == null ? step.instructions : 0;
        }
        return count;
    }

    @Override
    void close();
}
