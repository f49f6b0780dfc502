package dev.pugmark.trace.pt;

import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.trace.flow.Timeline;
import dev.pugmark.trace.flow.Trace;
import dev.pugmark.trace.flow.TraceKind;
import dev.pugmark.trace.flow.TraceRecords;

/** Intel Processor Trace. */
public final class PtKind implements TraceKind {
    // Bits of the attr's config. Without the first, the kernel traces branches whatever the second says.
    private static final long PASS_THROUGH = 1;
    private static final long BRANCHES = 1 << 13;
    private static final long NO_TNT = 1L << 55;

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
        String name = records.data().input().name();
        Findings findings = records.data().findings();
        Trace trace = PtRecording.trace(records, depth, timeline);
        EventAttr attr = attrOf(records);
        String limit = (attr.config() & (PASS_THROUGH | BRANCHES)) == PASS_THROUGH
                ? "branch=0, so its trace has events but no flow"
                : (attr.config() & NO_TNT) != 0
                        ? "notnt, so its trace leaves out conditional branches, and the flow has a gap at each"
                        : null;
        if (limit != null && depth != Trace.Depth.ADDRESSES && depth != Trace.Depth.SYNC_POINTS) {
            findings.add(FindingKind.TRACE_UNSURE.that(name, " was recorded with " + limit));
        }
        if (trace.streams().isEmpty() && hasTraceInSamples(records)) {
            findings.add(FindingKind.TRACE_EMPTY
                    .that(name, " has its trace inside samples (perf record --aux-sample)")
                    .consequence(", which is not decoded")
                    .remedy(". Record without that flag"));
        } else if (trace.streams().isEmpty()) {
            findings.add(FindingKind.TRACE_EMPTY
                    .that(name, " was recorded with Intel PT, but holds no trace bytes")
                    .remedy(
                            PtRecording.isSnapshot(records)
                                    ? ". In snapshot mode, a snapshot has to be asked for"
                                    : ""));
        }
        return trace;
    }

    private static boolean hasTraceInSamples(TraceRecords records) {
        return records.data().header().events().list().stream()
                .anyMatch(event -> event.attr().samples(SampleType.AUX));
    }
}
