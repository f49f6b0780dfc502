package dev.pugmark.cli;

import dev.pugmark.PugmarkException;
import dev.pugmark.perfdata.Input;
import dev.pugmark.perfdata.PerfData;
import dev.pugmark.pipeline.AnalysisOptions;
import dev.pugmark.profile.Profile;
import dev.pugmark.records.SampleType;
import dev.pugmark.report.BranchKeys;
import dev.pugmark.report.GraphOptions;
import dev.pugmark.report.Report;
import dev.pugmark.report.ReportOptions;
import dev.pugmark.report.SortKey;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        description = "Shows where the time goes: a table of functions, with call graphs if stacks were recorded.",
        sortOptions = false)
final class ReportCommand implements Action {
    private static final long DEFAULT_TIME_QUANTUM = 100_000_000;

    @Mixin
    private final InputOption recording = new InputOption();

    @Option(names = "--stdio", description = "Print plain text, as is always done.")
    @SuppressWarnings("UnusedVariable")
    private boolean stdio;

    @Option(
            names = {"-s", "--sort"},
            paramLabel = "KEYS",
            description =
                    "Group by these: comm, pid, tid, tgid, cpu, dso, symbol, srcline, srcfile, time. Default: comm,dso,symbol.")
    private @Nullable String sort;

    private boolean children = true;

    @Option(names = "--children", description = "Count callees in their callers too (the default).")
    void children(boolean given) {
        children |= given;
    }

    @Option(names = "--no-children", description = "Count only each function's own samples.")
    void noChildren(boolean given) {
        children &= !given;
    }

    @Option(
            names = {"-g", "--call-graph"},
            arity = "0..1",
            paramLabel = "STYLE",
            description =
                    "graph, fractal, flat, folded or none; a threshold in percent; caller or callee; function, address or srcline; percent, period or count. Default: graph,0.5.")
    private String graph = "";

    @Option(
            names = {"-G", "--inverted"},
            description = "The same as -g caller.")
    private boolean inverted;

    @Option(names = "--percent-limit", paramLabel = "PERCENT", description = "Leave out rows and branches below this.")
    private @Nullable Double percentLimit;

    @Option(
            names = "--percentage",
            paramLabel = "KIND",
            description = "absolute (the default) or relative to the samples that pass the filters.")
    private Percentage percentage = Percentage.ABSOLUTE;

    @Option(
            names = {"-n", "--show-nr-samples"},
            description = "Add a column with the number of samples.")
    private boolean showSamples;

    @Option(names = "--show-total-period", description = "Add a column with the sum of the periods.")
    private boolean showPeriod;

    @Option(
            names = "--time-quantum",
            paramLabel = "LENGTH",
            description = "The stretches of --sort time. Default: 100ms.")
    private @Nullable String timeQuantum;

    @Option(
            names = {"-t", "--field-separator"},
            paramLabel = "TEXT",
            description = "Part the columns with this, unaligned.")
    private @Nullable String separator;

    @Option(
            names = {"-q", "--quiet"},
            description = "Print only the rows.")
    private boolean quiet;

    @Option(
            names = {"-b", "--branch-stack"},
            description =
                    "Count the branches in the samples' branch stacks. Sort keys: dso_from, dso_to, symbol_from, symbol_to, mispredict, cycles.")
    private boolean branchStack;

    @Mixin
    private final HeaderFlags header = new HeaderFlags();

    @Mixin
    private final AnalysisFlags analysis = new AnalysisFlags();

    private enum Percentage {
        ABSOLUTE,
        RELATIVE
    }

    @Override
    public int run(Console console) {
        ReportOptions report = branchStack ? reportOptions().ofBranches(BranchKeys.parse(sort)) : reportOptions();
        Input input = recording.input(console);
        AnalysisOptions options = analysis.options(input);
        try (PerfData data = input.open()) {
            if (header.printInsteadOfSamples(data, console)) {
                return 0;
            }
            Profile profile = Progress.during(console, data, true, () -> Profile.of(data, options, report.detail()));
            if (branchStack
                    && data.header().events().list().stream()
                            .noneMatch(event -> event.attr().samples(SampleType.BRANCH_STACK))) {
                throw new PugmarkException(
                        input.name() + " has no branch stacks. Record with -b, or for a trace give --itrace=i1000il");
            }
            Report.print(profile, report, console.out());
            analysis.remarkOn(profile.summary(), console);
        }
        return 0;
    }

    private ReportOptions reportOptions() {
        if (percentLimit != null && !(percentLimit >= 0 && percentLimit <= 100)) {
            throw new PugmarkException("--percent-limit takes a number from 0 to 100, not " + percentLimit);
        }
        if (separator != null && (separator.isEmpty() || separator.equals("."))) {
            throw new PugmarkException("--field-separator cannot be empty or a dot");
        }
        return new ReportOptions(
                sort == null || branchStack ? SortKey.DEFAULT : SortKey.parse(sort),
                children,
                GraphOptions.parse(
                        inverted ? graph + ",caller" : graph,
                        percentLimit != null ? percentLimit : GraphOptions.DEFAULT.threshold()),
                percentLimit != null ? percentLimit : 0,
                showSamples,
                showPeriod,
                percentage == Percentage.RELATIVE,
                timeQuantum == null ? DEFAULT_TIME_QUANTUM : TimeRanges.duration("--time-quantum", timeQuantum),
                separator,
                quiet);
    }
}
