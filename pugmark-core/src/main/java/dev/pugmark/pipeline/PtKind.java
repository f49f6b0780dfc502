package dev.pugmark.pipeline;

import dev.pugmark.flow.Timeline;
import dev.pugmark.flow.Trace;
import dev.pugmark.flow.TraceKind;
import dev.pugmark.flow.TraceRecords;
import dev.pugmark.pt.PtRecording;
import dev.pugmark.records.EventAttr;

/** Intel Processor Trace. */
final class PtKind implements TraceKind {
    @Override
    public int type() {
        return PtRecording.TYPE;
    }

    @Override
    public String name() {
        return "Intel PT";
    }

    @Override
    public EventAttr attrOf(TraceRecords records) {
        return PtRecording.attrOf(records);
    }

    @Override
    public Trace trace(TraceRecords records, Trace.Depth depth, Timeline timeline) {
        Trace trace = PtRecording.trace(records, depth, timeline);
        if (trace.streams().isEmpty()) {
            records.data()
                    .remarks()
                    .add(records.data().input().name() + " was recorded with Intel PT, but holds no trace bytes"
                            + (PtRecording.isSnapshot(records)
                                    ? ". In snapshot mode, a snapshot has to be asked for"
                                    : ""));
        }
        return trace;
    }
}
