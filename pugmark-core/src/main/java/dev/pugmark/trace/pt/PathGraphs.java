package dev.pugmark.trace.pt;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** What the threads that decode a trace have learnt of its code. The streams of one trace share it. */
public final class PathGraphs {
    /** A graph takes some 30 bytes for each of its words, with all that it keeps alive. Together they get half of the heap at most. */
    private static final long MOST_WORDS = Math.min(
            1 << 22, Runtime.getRuntime().maxMemory() / Runtime.getRuntime().availableProcessors() / 60);

    /** Not a ThreadLocal, whose value would stay with the caller's thread when the trace has gone. */
    private final Map<Long, PathGraph> byThread = new ConcurrentHashMap<>();

    PathGraph ofThisThread() {
        long thread = Thread.currentThread().threadId();
        PathGraph graph = byThread.get(thread);
        if (graph == null || graph.size() > MOST_WORDS) {
            graph = new PathGraph();
            byThread.put(thread, graph);
        }
        return graph;
    }
}
