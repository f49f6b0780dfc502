package dev.pugmark.cli;

import static dev.pugmark.base.bytes.Failures.refuseIf;

import dev.pugmark.export.text.flow.FlowReport;
import dev.pugmark.pass.TimeRanges;
import dev.pugmark.recording.perfdata.Bare;
import dev.pugmark.recording.perfdata.Input;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Prints what ran, instruction by instruction, from an Intel PT or Arm CoreSight trace.")
final class FlowCommand implements Action {
    @Mixin
    private final InputOption source = new InputOption();

    @Option(names = "--trace-id", paramLabel = "HEX", description = "Only the CoreSight stream with this trace id.")
    private @Nullable String traceId;

    @Option(
            names = "--format",
            paramLabel = "KIND",
            description = "text (the default), ip, ranges, calls, durations, thunks, packets or count.")
    private FlowReport.@Nullable Format givenFormat;

    @Option(names = "--source", description = "With text, print the source line whenever it changes.")
    private boolean showsSource;

    @Option(
            names = "--packets",
            description = "With text, print each packet beside the instruction that used it, and mark patched code.")
    private boolean showsPackets;

    @Option(
            names = "--function",
            paramLabel = "NAME[:N]",
            description = "Only the calls of this function, or the Nth, callees included.")
    private @Nullable String function;

    @Option(
            names = "--slowest",
            paramLabel = "N",
            description = "Only the function's N slowest calls, and how each differs from the median one.")
    private @Nullable Integer slowest;

    @Option(
            names = "--min-duration",
            paramLabel = "LENGTH",
            description = "Leave out calls that are shorter than this, as in 5us.")
    private @Nullable String minDuration;

    @Option(names = "--depth", paramLabel = "N", description = "Only the first N levels of calls.")
    private @Nullable Integer levels;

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
        boolean isOfCalls = slowest != null || minDuration != null || levels != null;
        FlowReport.Format format =
                givenFormat != null ? givenFormat : isOfCalls ? FlowReport.Format.CALLS : FlowReport.Format.TEXT;
        checkFlags(input.bare(), format);
        checkCallFlags(format);
        FlowReport report = new FlowReport(console.out(), console::report);
        report.format = format;
        report.showsSource = showsSource;
        report.showsPackets = showsPackets;
        report.function = function;
        report.slowest = slowest == null ? 0 : slowest;
        report.minDuration = minDuration == null ? 0 : TimeRanges.duration("--min-duration", minDuration);
        report.levels = levels == null ? Integer.MAX_VALUE : levels;
        report.systemCall = systemCall;
        report.filter = scope.filter(TimeRanges.parseOfTrace(scope.times, input), "", "", "");
        report.filterFlags = scope.given();
        report.traceId = traceId;
        report.isStrict = strict;
        report.jobs = jobs.count();
        return InputOption.withTrace(input, sources, console, recording -> report.print(recording) ? 0 : 1);
    }

    private void checkCallFlags(FlowReport.Format format) {
        refuseIf(slowest != null && slowest < 1, "--slowest takes a number from 1 up");
        refuseIf(levels != null && levels < 1, "--depth takes a number from 1 up");
        refuseIf(slowest != null && function == null, "--slowest needs --function NAME");
        refuseIf(format == FlowReport.Format.DURATIONS && function == null, "--format durations needs --function NAME");
        refuseIf(levels != null && format != FlowReport.Format.CALLS, "--depth goes with --format calls");
        refuseIf(
                minDuration != null && function == null && format != FlowReport.Format.CALLS,
                "--min-duration goes with --format calls, or with --function NAME");
    }

    private void checkFlags(@Nullable Bare bare, FlowReport.Format format) {
        boolean isRaw = bare instanceof Bare.PtPackets;
        refuseIf(
                bare instanceof Bare.ArmSnapshot && !scope.times.isEmpty(),
                "a snapshot has no time in seconds, so --time needs a recording");
        refuseIf(isRaw && traceId != null, "--trace-id is for CoreSight traces");
        refuseIf(
                systemCall != null && (function != null || format == FlowReport.Format.PACKETS),
                "--syscall goes with neither --function nor --format packets");
        refuseIf(
                isRaw && !scope.given().isEmpty(),
                "raw packets name no thread, CPU or time in seconds, so --pid, --tid, --cpu and --time need a recording");
        refuseIf(
                source.bare.packets != null && !sources.namesCode() && format != FlowReport.Format.PACKETS,
                "the packets say only which way branches went; name the code with --image FILE, or use --format packets");
        refuseIf(
                format == FlowReport.Format.PACKETS && (function != null || !(scope.pids + scope.times).isEmpty()),
                "--format packets can be narrowed only by --cpu, or by --tid in a recording made per thread");
        refuseIf(scope.times.contains("%"), "flow takes --time in seconds or nanoseconds, as START,STOP");
        refuseIf(showsSource && format != FlowReport.Format.TEXT, "--source goes with --format text");
        refuseIf(
                showsPackets && format != FlowReport.Format.TEXT,
                "--packets goes with --format text; --format packets alone lists only the packets");
    }
}
