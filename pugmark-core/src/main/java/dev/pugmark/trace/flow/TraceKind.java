package dev.pugmark.trace.flow;

import dev.pugmark.recording.records.EventAttr;

/** One kind of hardware trace that a recording can hold. A new kind is one more of these. */
public interface TraceKind {
    /** Its number in AUXTRACE_INFO. */
    int type();

    String name();

    /** Of the event that was traced. */
    EventAttr attrOf(TraceRecords records);

    /** Call it after the last record. */
    Trace trace(TraceRecords records, Trace.Depth depth, Timeline timeline);
}
