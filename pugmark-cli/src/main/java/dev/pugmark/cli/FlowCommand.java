package dev.pugmark.cli;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.bytes.MappedFile;
import dev.pugmark.export.disassembly.X86Disassembler;
import dev.pugmark.flow.Disassembler;
import dev.pugmark.flow.Flow;
import dev.pugmark.flow.GapLog;
import dev.pugmark.flow.GivenImage;
import dev.pugmark.flow.Step;
import dev.pugmark.flow.Trace;
import dev.pugmark.flow.calls.CallStacks;
import dev.pugmark.flow.calls.FunctionName;
import dev.pugmark.flow.calls.InsideFunction;
import dev.pugmark.flow.print.AddressListing;
import dev.pugmark.flow.print.CallListing;
import dev.pugmark.flow.print.InstructionListing;
import dev.pugmark.flow.print.RangeListing;
import dev.pugmark.image.SymbolOptions;
import dev.pugmark.model.Remarks;
import dev.pugmark.perfdata.Input;
import dev.pugmark.perfdata.PerfData;
import dev.pugmark.pipeline.FlowFilter;
import dev.pugmark.pipeline.ParallelFlow;
import dev.pugmark.pipeline.SampleFilter;
import dev.pugmark.pipeline.Traces;
import dev.pugmark.pt.PtConfig;
import java.nio.file.Path;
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
    private final InputOption recording = new InputOption();

    @Option(names = "--pt", paramLabel = "FILE", description = "Read a file of raw packets instead of a recording.")
    private @Nullable Path raw;

    @Option(
            names = "--pt-cpu",
            paramLabel = "FAMILY/MODEL",
            description = "The CPU that wrote the raw packets, in decimal, for its errata.")
    private @Nullable String cpuModel;

    @Mixin
    private final CoreSightFlags arm = new CoreSightFlags();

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

    @Mixin
    private final FilterFlags scope = new FilterFlags();

    @Option(names = "--strict", description = "Exit with status 1 if the flow has a gap.")
    private boolean strict;

    @Mixin
    private final SymbolFlags sources = new SymbolFlags();

    @Mixin
    private final JobsOption jobs = new JobsOption();

    @Override
    public int run(Console console) {
        checkFlags();
        SymbolOptions symbols = sources.options();
        List<GivenImage> given = sources.images();
        Trace.Depth depth = switch (format) {
            case TEXT, CALLS -> Trace.Depth.FLOW_AND_TIME;
            case IP, PACKETS -> Trace.Depth.FLOW;
            case RANGES -> Trace.Depth.RANGES;
            case COUNT -> function == null ? Trace.Depth.COUNT : Trace.Depth.FLOW;
        };
        if (raw != null) {
            Remarks remarks = new Remarks();
            int status = print(
                    Traces.ofRawPt(MappedFile.open(raw), rawConfig(), symbols, given, depth, remarks),
                    List.of(),
                    console);
            remarks.list().forEach(console::remark);
            return status;
        }
        if (arm.snapshot != null) {
            Remarks remarks = new Remarks();
            try {
                return print(
                        arm.narrow(
                                Traces.ofArmSnapshot(arm.snapshot, arm.buffer, symbols, given, depth, remarks),
                                remarks),
                        List.of(),
                        console);
            } finally {
                remarks.list().forEach(console::remark);
            }
        }
        Input input = recording.input(console);
        List<SampleFilter.TimeRange> ranges = TimeRanges.parse(scope.times, input);
        try (PerfData data = input.open()) {
            int status = print(arm.narrow(Traces.of(data, symbols, given, depth), data.remarks()), ranges, console);
            data.remarks().list().forEach(console::remark);
            return status;
        }
    }

    private void checkFlags() {

        refuseIf(raw != null && recording.isGiven(), "--pt and -i both name the input; give one of them");
        refuseIf(
                arm.snapshot != null && (raw != null || recording.isGiven()),
                "--arm-snapshot and " + (raw != null ? "--pt" : "-i") + " both name the input; give one of them");
        refuseIf(arm.snapshot == null && arm.buffer != null, "--buffer is for --arm-snapshot");
        refuseIf(raw != null && arm.namesTraceId(), "--trace-id is for CoreSight traces");
        refuseIf(raw == null && cpuModel != null, "--pt-cpu is for --pt: a recording names its CPU");
        refuseIf(
                raw != null && !scope.given().isEmpty(),
                "raw packets name no thread, CPU or time in seconds, so --pid, --tid, --cpu and --time need a recording");
        refuseIf(
                raw != null && !sources.namesCode() && format != Format.PACKETS,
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

    private PtConfig rawConfig() {
        if (cpuModel == null) {
            return PtConfig.ofCpu(0, 0);
        }
        refuseIf(
                !cpuModel.matches("\\d{1,3}/\\d{1,3}(/\\d+)?"),
                "--pt-cpu takes FAMILY/MODEL in decimal, as in 6/85, not " + cpuModel);
        String[] parts = cpuModel.split("/", -1);
        return PtConfig.ofCpu(Integer.parseInt(parts[0]), Integer.parseInt(parts[1]));
    }

    private int print(Trace trace, List<SampleFilter.TimeRange> ranges, Console console) {
        refuseIf(
                !ranges.isEmpty() && !trace.hasTimes(),
                "--time cannot choose in a trace without times. Record with intel_pt/tsc/, or with cs_etm/timestamp/ where the trace unit uses the system counter");
        SampleFilter filter = scope.filter(ranges, "", "", "");
        FunctionName wanted = function == null ? null : new FunctionName(function);
        Disassembler disassembler = new X86Disassembler();
        FlowFilter chooser = new FlowFilter(trace, filter);
        CallListing calls = format == Format.CALLS ? new CallListing(trace.hasTimes(), wanted, console.out()) : null;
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
            switch (format) {
                case TEXT ->
                    new InstructionListing(disassembler, trace.hasTimes(), showsSource, console.out()).print(flow);
                case RANGES -> new RangeListing(trace.streams().size() > 1, console.out()).print(flow);
                case IP -> AddressListing.print(flow, console.out());
                case CALLS -> requireNonNull(calls).print(flow);
                case COUNT -> console.print(flow.countInstructions() + "\n");
                case PACKETS -> printPackets(trace, filter, gaps, console);
            }
            gaps.summarize();
            if (format != Format.PACKETS && chooser.matchedNothing()) {
                remarkNoMatch(console);
            } else if (wanted != null && !wanted.wasSeen()) {
                console.remark("no function named " + function + " ran; --format calls shows those that did");
            } else if (wanted != null && ((inside != null && inside.isEmpty()) || (calls != null && calls.isEmpty()))) {
                console.remark(function + " ran, but not within" + scope.given());
            }
            return strict && !gaps.isEmpty() ? 1 : 0;
        }
    }

    private void remarkNoMatch(Console console) {
        console.remark("nothing in the trace matches" + scope.given() + "; leave that out to see what it holds");
    }

    private void printPackets(Trace trace, SampleFilter filter, GapLog gaps, Console console) {
        List<Trace.Source> streams = new ArrayList<>(trace.streams());
        refuseIf(
                !filter.tids().isEmpty() && streams.stream().anyMatch(stream -> stream.cpu() >= 0),
                "these packets were recorded per CPU, so choose among them with --cpu");
        streams.removeIf(stream -> (!filter.cpus().isEmpty() && !filter.cpus().contains(stream.cpu()))
                || (!filter.tids().isEmpty() && !filter.tids().contains(stream.tid())));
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
