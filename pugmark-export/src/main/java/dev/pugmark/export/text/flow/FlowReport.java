package dev.pugmark.export.text.flow;

import dev.pugmark.PugmarkException;
import dev.pugmark.analysis.disassembly.TraceDisassembler;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.FlowFilter;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.ParallelFlow;
import dev.pugmark.pass.SampleFilter;
import dev.pugmark.trace.calls.CallStacks;
import dev.pugmark.trace.calls.Durations;
import dev.pugmark.trace.calls.InsideFunction;
import dev.pugmark.trace.calls.SystemCalls;
import dev.pugmark.trace.flow.Disassembler;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.GapLog;
import dev.pugmark.trace.flow.Step;
import dev.pugmark.trace.flow.Trace;
import dev.pugmark.trace.kernel.CodeOnDisk;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What {@code flow} prints. Set the fields that differ from the defaults, then {@link #print}. */
public final class FlowReport {
    public enum Format {
        TEXT,
        IP,
        RANGES,
        CALLS,
        DURATIONS,
        THUNKS,
        PACKETS,
        COUNT
    }

    public Format format = Format.TEXT;
    public boolean showsSource;
    public boolean showsPackets;
    /** NAME, or NAME:N. */
    public @Nullable String function;
    /** How many of its calls to show; 0 for all. */
    public int slowest;
    /** In nanoseconds. */
    public long minDuration;

    public int levels = Integer.MAX_VALUE;
    public @Nullable String systemCall;
    public @Nullable String traceId;
    public SampleFilter filter = SampleFilter.NONE;
    /** The filter as the user gave it, each flag after a space. */
    public String filterFlags = "";

    public boolean isStrict;
    public int jobs = AnalysisOptions.defaultJobs();

    private final OutputStream out;
    private final Consumer<Finding> remark;

    public FlowReport(OutputStream out, Consumer<Finding> remark) {
        this.out = out;
        this.remark = remark;
    }

    /** Returns false if it is strict, and the flow is not whole. */
    public boolean print(OpenRecording recording) {
        Findings findings = recording.findings();
        Trace trace = narrow(recording.trace().open(depth()), findings);
        Failures.refuseIf(
                !filter.times().isEmpty() && !trace.hasTimes(),
                "--time cannot choose in a trace without times. Record with intel_pt/tsc/, or with cs_etm/timestamp/ where the trace unit uses the system counter");
        Failures.refuseIf(
                minDuration > 0 && !trace.hasTimes(),
                "--min-duration cannot choose in a trace without times; --function NAME --slowest N ranks calls without them");
        ChosenCalls chosen = function == null ? null : choose(function, recording, trace.hasTimes());
        Disassembler disassembler = new TraceDisassembler();
        CodeOnDisk disk = showsPackets ? new CodeOnDisk(recording.trace(), disassembler) : null;
        FlowFilter chooser = new FlowFilter(trace, filter);
        boolean isOfCalls = format == Format.CALLS || format == Format.DURATIONS;
        CallListing calls = isOfCalls && systemCall == null ? callListing(trace, chosen) : null;
        CallStacks stacks =
                chosen == null || calls != null ? null : new CallStacks(CallStacks.UNOBSERVED, chosen.wanted());
        // What is inside a call depends on all that its thread did before, at any time and on any CPU.
        Consumer<Step> skipped = calls != null ? calls::skip : stacks != null ? stacks::skip : _ -> {};
        try (GapLog gaps = new GapLog(
                chooser.narrow(flowOf(recording, trace, remark), skipped), trace.hasTimes(), disassembler, remark)) {
            InsideFunction inside = stacks == null ? null : new InsideFunction(gaps, stacks);
            Flow flow = inside == null ? gaps : inside;
            Consumer<Flow> printer = part -> {
                switch (format) {
                    case TEXT ->
                        new InstructionListing(disassembler, trace.hasTimes(), showsSource, out)
                                .withPackets(disk)
                                .print(part);
                    case RANGES -> new RangeListing(trace.streams().size() > 1, out).print(part);
                    case IP -> AddressListing.print(part, out);
                    case CALLS, DURATIONS -> (calls != null ? calls : callListing(trace, null)).print(part);
                    case THUNKS -> ThunkListing.print(part, out);
                    case COUNT -> write(part.countInstructions() + "\n");
                    case PACKETS -> printPackets(trace, gaps);
                }
            };
            String whyNoCall = null;
            if (systemCall == null) {
                printer.accept(flow);
            } else {
                whyNoCall = printSystemCalls(new SystemCalls(systemCall), flow, printer);
            }
            if (chosen != null) {
                chosen.printDurations(out);
            }
            gaps.sums().forEach(remark);
            boolean isFunctionMissing =
                    chosen != null && ((inside != null && inside.isEmpty()) || (calls != null && calls.isEmpty()));
            if (format != Format.PACKETS && chooser.matchedNothing()) {
                remarkNoMatch();
            } else if (chosen != null && isFunctionMissing) {
                chosen.requireFound(choosesTasks());
                remark.accept(chosen.whyNone(filterFlags, minDuration));
            } else if (calls != null && minDuration > 0 && !calls.hasPrinted()) {
                remark.accept(
                        FindingKind.TRACE_EMPTY.about("--min-duration", "no call took " + minDuration + " ns or more"));
            }
            if (whyNoCall != null) {
                throw new PugmarkException(whyNoCall);
            }
            boolean isEmpty = format == Format.PACKETS
                    ? chosenStreams(trace).isEmpty()
                    : !gaps.hasInstructions() || isFunctionMissing;
            // Those who choose one stream have left the others out themselves.
            boolean isPartial =
                    findings.has(FindingKind.INPUT_CUT) || (findings.has(FindingKind.TRACE_SKIPPED) && traceId == null);
            if (isStrict && gaps.isEmpty() && (isEmpty || isPartial)) {
                remark.accept(FindingKind.INFORMATION.about(
                        "--strict",
                        "--strict: " + (isEmpty ? "there is nothing to show" : "a part of the trace was not decoded")));
            }
            return !isStrict || (gaps.isEmpty() && !isEmpty && !isPartial);
        }
    }

    /** To choose calls by their durations, the trace is decoded once before it is shown. */
    private ChosenCalls choose(String choice, OpenRecording recording, boolean hasTimes) {
        ChosenCalls chosen = new ChosenCalls(choice);
        if (slowest > 0 || minDuration > 0 || format == Format.DURATIONS) {
            Trace trace = narrow(recording.trace().traces().apply(Trace.Depth.FLOW_AND_TIME), recording.findings());
            Durations durations = new Durations(chosen.name);
            try (Flow flow = new FlowFilter(trace, filter).narrow(flowOf(recording, trace, _ -> {}), durations::skip)) {
                durations.read(flow);
            }
            chosen.rank(durations, slowest, minDuration);
            if (format == Format.DURATIONS || (format == Format.CALLS && slowest > 0)) {
                chosen.compare(durations, hasTimes);
            }
        }
        return chosen;
    }

    private CallListing callListing(Trace trace, @Nullable ChosenCalls chosen) {
        CallListing listing = new CallListing(trace.hasTimes(), chosen, out);
        listing.levels = format == Format.DURATIONS ? 0 : levels;
        listing.shortest = minDuration;
        if (slowest > 0 || minDuration > 0) {
            listing.addHeadings();
        }
        return listing;
    }

    /** Following tasks takes time, which a format that names none can save. */
    private Flow flowOf(OpenRecording recording, Trace trace, Consumer<Finding> remarks) {
        boolean namesNoTask = format == Format.COUNT || format == Format.IP || format == Format.RANGES;
        return format == Format.PACKETS || (namesNoTask && function == null && systemCall == null && !choosesTasks())
                ? new ParallelFlow(trace, jobs)
                : ParallelFlow.ofTasks(recording.trace(), trace, jobs, remarks);
    }

    private boolean choosesTasks() {
        return !filter.tids().isEmpty() || !filter.pids().isEmpty();
    }

    /** The formats for programs have no headings, and so keep the interrupts in their places. Gives why there is no call. */
    private @Nullable String printSystemCalls(SystemCalls chosen, Flow flow, Consumer<Flow> printer) {
        return chosen.forEach(flow, call -> {
            if (format == Format.TEXT || format == Format.CALLS) {
                SystemCallListing.print(chosen.name(), call, printer, out);
            } else {
                printer.accept(Flow.of(call.steps()));
            }
        });
    }

    private void remarkNoMatch() {
        remark.accept(FindingKind.TRACE_EMPTY
                .about("the filters", "nothing in the trace matches" + filterFlags)
                .remedy("; leave that out to see what it holds"));
    }

    private List<Trace.Source> chosenStreams(Trace trace) {
        List<Trace.Source> streams = new ArrayList<>(trace.streams());
        Failures.refuseIf(
                !filter.tids().isEmpty() && streams.stream().anyMatch(stream -> stream.cpu() >= 0),
                "these packets were recorded per CPU, so choose among them with --cpu");
        streams.removeIf(stream -> (!filter.cpus().isEmpty() && !filter.cpus().contains(stream.cpu()))
                || (!filter.tids().isEmpty() && !filter.tids().contains(stream.tid())));
        return streams;
    }

    private void printPackets(Trace trace, GapLog gaps) {
        List<Trace.Source> streams = chosenStreams(trace);
        if (streams.isEmpty() && !filterFlags.isEmpty()) {
            remarkNoMatch();
        }
        for (Trace.Source stream : streams) {
            if (streams.size() > 1) {
                write("# " + stream.name() + "\n");
            }
            stream.printPackets(out, gap -> gaps.add(gap, stream));
        }
    }

    private void write(String text) {
        new TextBuffer().put(text).flushTo(out);
    }

    private Trace.Depth depth() {
        return switch (format) {
            case TEXT, CALLS, DURATIONS -> showsPackets ? Trace.Depth.PACKETS : Trace.Depth.FLOW_AND_TIME;
            case THUNKS -> Trace.Depth.FLOW;
            case IP -> Trace.Depth.FLOW;
            case PACKETS -> Trace.Depth.ADDRESSES;
            case RANGES -> Trace.Depth.RANGES;
            case COUNT ->
                function == null && systemCall == null && !choosesTasks() ? Trace.Depth.COUNT : Trace.Depth.FLOW;
        };
    }

    private Trace narrow(Trace whole, Findings findings) {
        if (traceId == null) {
            return whole;
        }
        if (!traceId.matches("(0[xX])?0*[0-7]?\\p{XDigit}")) {
            throw new PugmarkException("--trace-id takes a number from 0 to 7f, in hex; not " + traceId);
        }
        int id = Integer.parseInt(traceId.replaceFirst("^0[xX]", ""), 16);
        Trace chosen = whole.ofTraceId(id);
        if (chosen.streams().isEmpty()) {
            SortedSet<String> known = new TreeSet<>();
            for (Trace.Source stream : whole.streams()) {
                if (stream.traceId() >= 0) {
                    known.add(HexFormat.of().toHexDigits((byte) stream.traceId()));
                }
            }
            String others = known.isEmpty() ? "" : "; these have: " + String.join(", ", known);
            if (whole.knownTraceIds().contains(id)) {
                findings.add(FindingKind.TRACE_EMPTY.about(
                        "--trace-id", "the trace id " + traceId + " has no bytes of instruction trace" + others));
            } else {
                throw new PugmarkException(
                        "unknown trace id " + traceId + ": no CoreSight source here has it" + others);
            }
        }
        return chosen;
    }
}
