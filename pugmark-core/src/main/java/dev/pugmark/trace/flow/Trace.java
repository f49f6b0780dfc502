package dev.pugmark.trace.flow;

import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What a kind of hardware trace offers: one stream for each CPU or thread that was traced.
 *
 * @param hasTimes whether its times are the recording's nanoseconds
 * @param knownTraceIds those that a CoreSight source has, even if it has no stream here
 */
public record Trace(List<Source> streams, boolean hasTimes, Set<Integer> knownTraceIds, Silence silence) {
    /** Remarks on why streams gave no instruction. */
    public interface Silence {
        void explain(List<Source> streams, boolean lackedCode);
    }

    public Trace(List<Source> streams, boolean hasTimes) {
        this(streams, hasTimes, Set.of(), (_, _) -> {});
    }

    /** One stream. */
    public interface Source {
        /** -1 for a stream that follows a thread. */
        int cpu();

        /** The thread that it follows, if it follows one. */
        int tid();

        /** What tells it from the other streams in a CoreSight buffer; -1 for other traces. */
        default int traceId() {
            return -1;
        }

        /** The line that has the packet at an offset, if the input is a text dump; else 0. */
        default int lineOf(long offset) {
            return 0;
        }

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
        /** As {@link #FLOW_AND_TIME}, with {@link Step#packets}. */
        PACKETS,
        /** As {@link #FLOW}, with the marks that a listing of ranges needs. */
        RANGES,
        /** Only the addresses that the trace spells out, which takes no code. */
        ADDRESSES,
        /** Only the addresses at synchronisation points. */
        SYNC_POINTS
    }

    /** Only the streams of a CoreSight trace id. */
    public Trace ofTraceId(int id) {
        List<Source> chosen = new ArrayList<>(streams);
        chosen.removeIf(stream -> stream.traceId() != id);
        return new Trace(chosen, hasTimes, knownTraceIds, silence);
    }
}
