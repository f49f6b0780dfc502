package dev.pugmark.flow;

import java.io.OutputStream;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What a kind of hardware trace offers: one stream for each CPU or thread that was traced.
 *
 * @param hasTimes whether its times are the recording's nanoseconds
 */
public record Trace(List<Source> streams, boolean hasTimes) {
    /** One stream. */
    public interface Source {
        /** -1 for a stream that follows a thread. */
        int cpu();

        /** The thread that it follows, if it follows one. */
        int tid();

        /** Lists its packets, and reports the bytes that are none. */
        void printPackets(OutputStream out, Consumer<Gap> gaps);

        /** As messages name it. */
        String name();

        /** The chunks, in order; null after the last. */
        @Nullable
        Chunk nextChunk();
    }

    /** How much is asked of a decoder. */
    public enum Depth {
        /** As {@link #FLOW}, but of a run only {@link Step#instructions} can be used. */
        COUNT,
        /** Every instruction; times only as far as they decide whose code ran. */
        FLOW,
        FLOW_AND_TIME,
        /** Only the addresses that the trace spells out, which takes no code. */
        ADDRESSES,
        /** Only the addresses at synchronisation points. */
        SYNC_POINTS
    }
}
