package dev.pugmark.linux.write;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;

/**
 * Where a recording goes. The calls come from one thread, in the order of the methods here; a stage that rewrites a
 * recording implements this and calls the next sink. Buffers are direct, in native byte order, and lent for the call.
 */
public interface RecordSink {
    /** The events, and the feature sections that are known from the start, by {@link Feature} number. */
    void start(List<RecordedEvent> events, Map<Integer, byte[]> features);

    /** Whole records from one ring, from the buffer's position to its limit. Other rings' may be older or newer. */
    void records(ByteBuffer records);

    /** An AUXTRACE record, followed by its trace bytes. */
    void trace(ByteBuffer recordAndTrace);

    /** Every ring has been emptied once. Records after the next such call are newer than all before this one. */
    void endRound();

    /** The feature sections that are known only at the end. They replace those of the start. */
    void finish(Map<Integer, byte[]> features);
}
