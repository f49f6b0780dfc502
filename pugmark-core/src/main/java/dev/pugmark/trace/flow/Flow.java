package dev.pugmark.trace.flow;

import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What ran, in time order over all CPUs. */
public interface Flow extends AutoCloseable {
    /** Null at the end. The step is valid until the next call. */
    @Nullable
    Step next();

    /** Goes through steps that were kept. */
    static Flow of(List<Step> steps) {
        Iterator<Step> rest = steps.iterator();
        return new Flow() {
            @Override
            public @Nullable Step next() {
                return rest.hasNext() ? rest.next() : null;
            }

            @Override
            public void close() {}
        };
    }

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
