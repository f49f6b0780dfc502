package dev.pugmark.cli;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.analysis.disassembly.TraceDisassembler;
import dev.pugmark.base.finding.Remarks;
import dev.pugmark.export.text.flow.AddressListing;
import dev.pugmark.export.text.flow.CallListing;
import dev.pugmark.export.text.flow.InstructionListing;
import dev.pugmark.export.text.flow.RangeListing;
import dev.pugmark.export.text.flow.SystemCallListing;
import dev.pugmark.pass.FlowFilter;
import dev.pugmark.pass.ParallelFlow;
import dev.pugmark.pass.SampleFilter;
import dev.pugmark.recording.perfdata.Bare;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.trace.calls.CallStacks;
import dev.pugmark.trace.calls.FunctionName;
import dev.pugmark.trace.calls.InsideFunction;
import dev.pugmark.trace.calls.SystemCalls;
import dev.pugmark.trace.flow.Disassembler;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.GapLog;
import dev.pugmark.trace.flow.Step;
import dev.pugmark.trace.flow.Trace;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        description = "Prints what ran, instruction by instruction, from an Intel PT or Arm CoreSight trace.",
        sortOptions = false)
final class FlowCommand implements Action {
    private enum Format {
        TEXT,
        IP,
        RANGES,
        CALLS,
        PACKETS,
        COUNT
    }

    @Mixin
    private final InputOption source = new InputOption();

    @Mixin
    private final TraceIdOption traceId = new TraceIdOption();

    @Option(
            names = "--format",
            paramLabel = "KIND",
            description = "text (the default), ip, ranges, calls, packets or count.")
    private Format format = Format.TEXT;

    @Option(names = "--source", description = "With text, print the source line whenever it changes.")
    private boolean showsSource;

    @Option(
            names = "--function",
            paramLabel = "NAME",
            description = "Only the calls of this function, callees included.")
    private @Nullable String function;

    @Option(
            names = "--syscall",
            paramLabel = "NAME[:N]",
            description = "Only the calls of this system call, or the Nth, with interrupts set apart.")
    private @Nullable String systemCall;

    @Mixin
    private final FilterFlags scope = new FilterFlags();

    @Option(
            names = "--strict",
            description =
                    "Exit with status 1 if the flow has a gap, a part of the trace is skipped, or nothing is found.")
    private boolean strict;

    @Mixin
    private final SymbolFlags sources = new SymbolFlags();

    @Mixin
    private final JobsOption jobs = new JobsOption();

    @Override
    public int run(Console console) {
        Input input = source.input(console);
        checkFlags(input.bare());

        Trace.Depth depth = switch (format) {
            case TEXT, CALLS -> Trace.Depth.FLOW_AND_TIME;
            case IP -> Trace.Depth.FLOW;
            case PACKETS -> Trace.Depth.ADDRESSES;
            case RANGES -> Trace.Depth.RANGES;
            case COUNT -> function == null && systemCall == null ? Trace.Depth.COUNT : Trace.Depth.FLOW;
        };

        return InputOption.withTrace(
                input,
                sources,
                console,
                recording -> print(
                        traceId.narrow(recording.trace().open(depth), recording.remarks()),
                        TimeRanges.parse(scope.times, input),
                        recording.remarks(),
                        console));
    }

    private void checkFlags(@Nullable Bare bare) {
        boolean isRaw = bare instanceof Bare.PtPackets;
        refuseIf(
                bare instanceof Bare.ArmSnapshot && !scope.times.isEmpty(),
                "a snapshot has no time in seconds, so --time needs a recording");
        refuseIf(isRaw && traceId.isGiven(), "--trace-id is for CoreSight traces");
        refuseIf(
                systemCall != null && (function != null || format == Format.PACKETS),
                "--syscall goes with neither --function nor --format packets");
        refuseIf(
                isRaw && !scope.given().isEmpty(),
                "raw packets name no thread, CPU or time in seconds, so --pid, --tid, --cpu and --time need a recording");
        refuseIf(
                source.bare.packets != null && !sources.namesCode() && format != Format.PACKETS,
                "the packets say only which way branches went; name the code with --image FILE, or use --format packets");
        refuseIf(
                format == Format.PACKETS && (function != null || !(scope.pids + scope.times).isEmpty()),
                "--format packets can be narrowed only by --cpu, or by --tid in a recording made per thread");
        refuseIf(scope.times.contains("%"), "flow takes --time in seconds, as START,STOP");
        refuseIf(showsSource && format != Format.TEXT, "--source goes with --format text");
    }

    private static void refuseIf(boolean isWrong, String message) {
        if (isWrong) {
            throw new PugmarkException(message);
        }
    }

    private int print(Trace trace, List<SampleFilter.TimeRange> ranges, Remarks remarks, Console console) {
        refuseIf(
                !ranges.isEmpty() && !trace.hasTimes(),
                "--time cannot choose in a trace without times. Record with intel_pt/tsc/, or with cs_etm/timestamp/ where the trace unit uses the system counter");
        SampleFilter filter = scope.filter(ranges, "", "", "");
        FunctionName wanted = function == null ? null : new FunctionName(function);
        Disassembler disassembler = new TraceDisassembler();
        FlowFilter chooser = new FlowFilter(trace, filter);
        CallListing calls = format == Format.CALLS && systemCall == null
                ? new CallListing(trace.hasTimes(), wanted, console.out())
                : null;
        CallStacks stacks = wanted == null || calls != null ? null : new CallStacks(CallStacks.UNOBSERVED, wanted);
        // What is inside a call depends on all that its thread did before, at any time and on any CPU.
        Consumer<Step> skipped = calls != null ? calls::skip : stacks != null ? stacks::skip : _ -> {};
        try (GapLog gaps = new GapLog(
                chooser.narrow(new ParallelFlow(trace, jobs.count()), skipped),
                trace.hasTimes(),
                disassembler,
                console::remark)) {
            InsideFunction inside = stacks == null ? null : new InsideFunction(gaps, stacks);
            Flow flow = inside == null ? gaps : inside;
            Consumer<Flow> printer = part -> {
                switch (format) {
                    case TEXT ->
                        new InstructionListing(disassembler, trace.hasTimes(), showsSource, console.out()).print(part);
                    case RANGES -> new RangeListing(trace.streams().size() > 1, console.out()).print(part);
                    case IP -> AddressListing.print(part, console.out());
                    case CALLS ->
                        (systemCall == null
                                        ? requireNonNull(calls)
                                        : new CallListing(trace.hasTimes(), null, console.out()))
                                .print(part);
                    case COUNT -> console.print(part.countInstructions() + "\n");
                    case PACKETS -> printPackets(trace, filter, gaps, console);
                }
            };
            String whyNoCall = null;
            if (systemCall == null) {
                printer.accept(flow);
            } else {
                whyNoCall = printSystemCalls(new SystemCalls(systemCall), flow, printer, console);
            }
            gaps.summarize();
            boolean isFunctionMissing = wanted != null
                    && (!wanted.wasSeen()
                            || (inside != null && inside.isEmpty())
                            || (calls != null && calls.isEmpty()));
            if (format != Format.PACKETS && chooser.matchedNothing()) {
                remarkNoMatch(console);
            } else if (wanted != null && !wanted.wasSeen()) {
                console.remark("no function named " + function + " ran; --format calls shows those that did");
            } else if (isFunctionMissing) {
                console.remark(function + " ran, but not within" + scope.given());
            }
            if (whyNoCall != null) {
                throw new PugmarkException(whyNoCall);
            }
            boolean isEmpty = format == Format.PACKETS
                    ? chosenStreams(trace, filter).isEmpty()
                    : !gaps.hasInstructions() || isFunctionMissing;
            // Those who choose one stream have left the others out themselves.
            boolean isPartial = remarks.inputIsCut() || (remarks.hasSkippedTrace() && !traceId.isGiven());
            if (strict && gaps.isEmpty() && (isEmpty || isPartial)) {
                console.remark(
                        "--strict: " + (isEmpty ? "there is nothing to show" : "a part of the trace was not decoded"));
            }
            return strict && (!gaps.isEmpty() || isEmpty || isPartial) ? 1 : 0;
        }
    }

    /** The formats for programs have no headings, and so keep the interrupts in their places. Gives why there is no call. */
    private @Nullable String printSystemCalls(SystemCalls chosen, Flow flow, Consumer<Flow> printer, Console console) {
        return chosen.forEach(flow, call -> {
            if (format == Format.TEXT || format == Format.CALLS) {
                SystemCallListing.print(chosen.name(), call, printer, console.out());
            } else {
                printer.accept(Flow.of(call.steps()));
            }
        });
    }

    private void remarkNoMatch(Console console) {
        console.remark("nothing in the trace matches" + scope.given() + "; leave that out to see what it holds");
    }

    private static List<Trace.Source> chosenStreams(Trace trace, SampleFilter filter) {
        List<Trace.Source> streams = new ArrayList<>(trace.streams());
        refuseIf(
                !filter.tids().isEmpty() && streams.stream().anyMatch(stream -> stream.cpu() >= 0),
                "these packets were recorded per CPU, so choose among them with --cpu");
        streams.removeIf(stream -> (!filter.cpus().isEmpty() && !filter.cpus().contains(stream.cpu()))
                || (!filter.tids().isEmpty() && !filter.tids().contains(stream.tid())));
        return streams;
    }

    private void printPackets(Trace trace, SampleFilter filter, GapLog gaps, Console console) {
        List<Trace.Source> streams = chosenStreams(trace, filter);
        if (streams.isEmpty() && !scope.given().isEmpty()) {
            remarkNoMatch(console);
        }
        for (Trace.Source stream : streams) {
            if (streams.size() > 1) {
                console.print("# " + stream.name() + "\n");
            }
            stream.printPackets(console.out(), gap -> gaps.add(gap, stream));
        }
    }
}
