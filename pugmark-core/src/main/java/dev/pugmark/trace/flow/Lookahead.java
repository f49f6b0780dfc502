package dev.pugmark.trace.flow;

import org.jspecify.annotations.Nullable;

/** Shows the steps that a flow has yet to give. The current step stays valid. */
public interface Lookahead {
    /** 0 is the next step. Null past the end. */
    @Nullable
    Step peek(int number);

    /** The id of the current step's thread, as the steps ahead would have it. */
    int threadNow();
}
