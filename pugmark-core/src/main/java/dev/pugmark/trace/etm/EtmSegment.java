package dev.pugmark.trace.etm;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A stretch of a stream that is decoded from a reset state.
 *
 * @param origin the offset of its first byte in the stream
 * @param turn where it stands among the segments of all streams, if there are no timestamps to say so
 * @param startsAnywhere whether it is to be expected that it begins between two synchronisation points
 * @param lossAfter what is missing after it; null if nothing is
 */
public record EtmSegment(
        StreamBytes bytes,
        long origin,
        long turn,
        boolean startsAnywhere,
        @Nullable String lossAfter,
        Supplier<Attribution> owners) {}
