package dev.pugmark.cli;

import static dev.pugmark.base.bytes.Failures.refuseIf;

import dev.pugmark.PugmarkException;
import dev.pugmark.analysis.annotate.Annotator;
import dev.pugmark.analysis.branches.EventBranches;
import dev.pugmark.analysis.profile.Breakdown;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.profile.ProfileKind;
import dev.pugmark.analysis.report.BranchKeys;
import dev.pugmark.analysis.report.GraphOptions;
import dev.pugmark.analysis.report.ReportOptions;
import dev.pugmark.analysis.report.SortKey;
import dev.pugmark.cli.terminal.Browser;
import dev.pugmark.cli.terminal.Feed;
import dev.pugmark.cli.terminal.Screen;
import dev.pugmark.export.text.report.Explorer;
import dev.pugmark.export.text.report.Overview;
import dev.pugmark.export.text.report.Report;
import dev.pugmark.export.text.script.RecordDump;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.CriticalPath;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.Pass;
import dev.pugmark.pass.TimeRanges;
import dev.pugmark.pass.Timing;
import dev.pugmark.recording.perfdata.Header;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.perfdata.Tracepoint;
import dev.pugmark.recording.records.SampleType;
import java.math.BigDecimal;
import java.util.List;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Shows where the time goes: a table of functions, with call graphs if stacks were recorded.")
class ReportCommand implements Action {
    @Mixin
    private final InputOption recording = new InputOption();

    @Option(names = "--tui", description = "Be interactive, as is done in a terminal, or fail.")
    private boolean tui;

    @Option(
            names = {"-s", "--sort"},
            paramLabel = "KEYS",
            description =
                    "Group by these: comm, pid, tid, tgid, cpu, core_kind, dso, symbol, srcline, srcfile, time; for waits state, syscall, waits_on, waker; for tracepoints trace, syscall, error, FIELD, EVENT.FIELD; for memory samples symbol_daddr, dso_daddr, daddr, dcacheline, page, phys_daddr, phys_page, data_page_size, code_page_size, node, mem, op, snoop, tlb, locked, blocked, local_weight, latency. Default: comm,dso,symbol.")
    private @Nullable String sort;

    @Option(names = "--children", description = "Count callees in their callers too (the default).")
    @SuppressWarnings("UnusedVariable")
    private boolean children;

    @Option(
            names = {"-g", "--call-graph"},
            arity = "0..1",
            paramLabel = "STYLE",
            description =
                    "graph, fractal, flat, folded or none; a threshold in percent, and then a limit on branches; caller or callee; function, address or srcline; percent, period or count. Default: graph,0.5.")
    private @Nullable String graph;

    @Option(
            names = {"-G", "--inverted"},
            description = "The same as -g caller.")
    private boolean inverted;

    @Option(
            names = "--percentage",
            paramLabel = "KIND",
            description = "absolute (the default) or relative to the samples that pass the filters.")
    private Percentage percentage = Percentage.ABSOLUTE;

    @Mixin
    private final ColumnFlags columns = new ColumnFlags();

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

    @Option(
            names = "--critical-path",
            arity = "0..1",
            fallbackValue = "",
            paramLabel = "TID[@TIME]",
            description =
                    "Show only the wall time that held up the command, or this thread until this time, by following who woke whom.")
    private @Nullable String criticalPath;

    @Option(names = "--max-stack", paramLabel = "N", description = "Count only the innermost N frames of each stack.")
    private int maxStack = Integer.MAX_VALUE;

    @Option(names = "--no-demangle", description = "Show names as the symbol tables have them.")
    private boolean mangled;

    @Option(names = "--stats", description = "Print only the counts of the records.")
    private boolean stats;

    @Mixin
    private final HeaderFlags header = new HeaderFlags();

    @Mixin
    private final RowFlags analysis = new RowFlags();

    @Mixin
    private final AnnotateFlags code = new AnnotateFlags();

    private enum Percentage {
        ABSOLUTE,
        RELATIVE
    }

    @Override
    public int run(Console console) {
        // Flags that shape or add plain text ask for it.
        boolean interactive = !code.isPlain
                && !quiet
                && !stats
                && separator == null
                && !header.isGiven()
                && subject() != ProfileKind.ACCESSES
                && console.isInteractive();
        refuseIf(
                tui && !interactive,
                "--tui needs a terminal for both input and output, and no flag that asks for plain text");
        Input input =
                interactive || criticalPath != null ? recording.input(console).repeatable() : recording.input(console);
        AnalysisOptions options = analysis.options(input);
        try (OpenRecording opened = new OpenRecording(input, options)) {
            PerfData data = opened.data();
            if (header.printInsteadOfSamples(data, console)) {
                return 0;
            }
            if (stats) {
                Overview overview = Overview.of(opened);
                console.print(RecordDump.counts(data));
                console.report(overview.summary().findings());
                return 0;
            }
            ReportOptions report = reportOptions(data);
            Breakdown detail = interactive ? Explorer.detail(report) : report.detail();
            Pass pass = criticalPath == null
                    ? opened.pass()
                    : opened.pass(options.with(Timing.along(pathIn(opened, criticalPath))));
            Profile profile = Progress.during(console, opened, true, () -> Profile.of(pass, detail));
            report.requireSubjectIn(data);
            OptionalInt browsed =
                    interactive && profile.samples() > 0 ? browse(profile, report, opened) : OptionalInt.empty();
            if (browsed.isEmpty()) {
                Report.print(profile, report, console.out());
                printAfterTable(profile, opened, console);
            }
            if (report.detail().cpus() && !data.header().events().anySamples(SampleType.CPU)) {
                console.remark("the samples do not name their CPU. Record with --sample-cpu, -a or -C");
            }
            analysis.remarkOn(profile.summary(), console);
            return browsed.orElse(0);
        }
    }

    private static CriticalPath pathIn(OpenRecording recording, String end) {
        Matcher parts =
                Pattern.compile("(\\d{0,9})(?:@(\\d{1,9}(?:\\.\\d{1,9})?))?").matcher(end);
        if (!parts.matches()) {
            throw new PugmarkException(
                    "--critical-path takes a thread and maybe a time in seconds, as in 4711@86.25; not " + end);
        }
        return CriticalPath.of(
                recording,
                parts.group(1).isEmpty() ? 0 : Integer.parseInt(parts.group(1)),
                parts.group(2) == null
                        ? 0
                        : new BigDecimal(parts.group(2)).movePointRight(9).longValue());
    }

    /** The exit status; none if the terminal cannot show a screen. */
    private OptionalInt browse(Profile profile, ReportOptions report, OpenRecording opened) {
        PerfData data = profile.summary().data();
        Annotator annotator = code.annotator(opened.options().givenCode(), new EventBranches(opened));
        Feed feed = Feed.of(
                Feed.Snapshot.of(profile, report, report.relative),
                data.input().name(),
                profile.summary().findings());
        try (Screen screen = Screen.open()) {
            return screen == null ? OptionalInt.empty() : OptionalInt.of(Browser.run(screen, feed, report, annotator));
        }
    }

    ProfileKind subject() {
        return branchStack ? ProfileKind.BRANCHES : ProfileKind.SAMPLES;
    }

    List<SortKey> defaultKeys(PerfData data) {
        return SortKey.DEFAULT;
    }

    void printAfterTable(Profile profile, OpenRecording opened, Console console) {}

    private static List<Tracepoint> tracepointsIn(PerfData data) {
        Header header = data.wholeHeader();
        return header.events().list().stream()
                .flatMap(event -> Stream.ofNullable(header.tracepointOf(event)))
                .toList();
    }

    private ReportOptions reportOptions(PerfData data) {
        refuseIf(
                separator != null && (separator.isEmpty() || separator.equals(".")),
                "--field-separator cannot be empty or a dot");
        refuseIf(maxStack < 1, "--max-stack needs a number above zero");
        ReportOptions options = columns.options();
        options.keys = subject() == ProfileKind.BRANCHES
                ? BranchKeys.parse(sort)
                : sort == null ? defaultKeys(data) : SortKey.parse(sort, tracepointsIn(data));
        options.percentLimit = analysis.percentLimit(0);
        options.showPeriod = showPeriod;
        options.relative = percentage == Percentage.RELATIVE;
        if (timeQuantum != null) {
            options.timeQuantum = TimeRanges.duration("--time-quantum", timeQuantum);
        }
        options.separator = separator;
        options.quiet = quiet;
        options.maxStack = maxStack;
        options.demangle = !mangled;
        options.count(subject(), graph, inverted, analysis.percentLimit(GraphOptions.DEFAULT.threshold()));
        return options;
    }
}
