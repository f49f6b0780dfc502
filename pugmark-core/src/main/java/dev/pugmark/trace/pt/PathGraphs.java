package dev.pugmark.trace.pt;

/** What the threads that decode a trace have learnt of its code. The streams of one trace share it. */
public final class PathGraphs {
    /** A graph takes some 30 bytes for each of its words, with all that it keeps alive. Together they get half of the heap at most. */
    private static final long MOST_WORDS = Math.min(
            1 << 22, Runtime.getRuntime().maxMemory() / Runtime.getRuntime().availableProcessors() / 60);

    @SuppressWarnings("ThreadLocalUsage") // It must go away with the trace.
    private final ThreadLocal<PathGraph> graphs = ThreadLocal.withInitial(PathGraph::new);

    PathGraph ofThisThread() {
        if (graphs.get().size() > MOST_WORDS) {
            graphs.remove();
        }
        return graphs.get();
    }
}
