package dev.pugmark.trace.etm;

/** What the threads that decode a trace have learnt of its code. The streams of one trace share it. */
public final class BlockGraphs {
    @SuppressWarnings("ThreadLocalUsage") // It must go away with the trace.
    private final ThreadLocal<BlockGraph> plain = ThreadLocal.withInitial(() -> new BlockGraph(false));

    @SuppressWarnings("ThreadLocalUsage")
    private final ThreadLocal<BlockGraph> withReturnStack = ThreadLocal.withInitial(() -> new BlockGraph(true));

    BlockGraph ofThisThread(UnitConfig config) {
        return (config.usesReturnStack() ? withReturnStack : plain).get();
    }
}
