package dev.pugmark.trace.flow;

/** A piece of a trace between two synchronisation points, which decodes without the pieces before it. */
public interface Chunk {
    /** In nanoseconds; nothing in it is earlier. 0 if that is not known. */
    long startTime();

    /** Fills a batch, going on from the last call. False once the chunk is finished. */
    boolean decode(FlowBatch batch);
}
