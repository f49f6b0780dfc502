package dev.pugmark.pass;

import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.trace.calls.FinishedCalls;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.GapLog;
import dev.pugmark.trace.flow.Trace;
import dev.pugmark.trace.kernel.TraceInput;

/** The calls in a recording's hardware trace, narrowed to the chosen threads, CPUs and times. */
public final class TracedCalls {
    private final PerfData data;
    private final AnalysisOptions options;
    private final TraceInput input;
    private final Trace trace;

    /** Reads the recording to its end, but decodes nothing yet. */
    public TracedCalls(OpenRecording recording) {
        options = recording.options();
        input = recording.trace();
        trace = input.open(Trace.Depth.FLOW_AND_TIME);
        data = recording.data();
    }

    /** Whether the calls' times are the recording's nanoseconds. If not, only their positions order them. */
    public boolean hasTimes() {
        return trace.hasTimes();
    }

    /** Decodes the trace, once. Its gaps are summed up in the recording's remarks. */
    public void read(FinishedCalls.Sink sink) {
        FinishedCalls calls = new FinishedCalls(sink);
        Flow whole = ParallelFlow.ofTasks(input, trace, options.jobs(), data.findings()::addInOrder);
        Flow chosen = new FlowFilter(trace, options.filter()).narrow(whole, calls::skip);
        // The sink gets each gap; only their sums are findings.
        try (GapLog gaps = new GapLog(chosen, trace.hasTimes(), options.itrace().disassembler(), _ -> {})) {
            calls.read(gaps);
            gaps.sums().forEach(data.findings()::addInOrder);
        }
    }
}
