package dev.pugmark.cli;

import static dev.pugmark.base.bytes.Failures.refuseIf;

import dev.pugmark.analysis.annotate.Annotator;
import dev.pugmark.analysis.branches.EventBranches;
import dev.pugmark.analysis.profile.RollingProfile;
import dev.pugmark.analysis.report.ReportOptions;
import dev.pugmark.analysis.report.SortKey;
import dev.pugmark.analysis.report.Zoom;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.Printable;
import dev.pugmark.cli.live.TopFlags;
import dev.pugmark.cli.terminal.Browser;
import dev.pugmark.cli.terminal.Feed;
import dev.pugmark.cli.terminal.LiveFeed;
import dev.pugmark.cli.terminal.Screen;
import dev.pugmark.export.text.report.Explorer;
import dev.pugmark.export.text.report.Outline;
import dev.pugmark.linux.process.Signal;
import dev.pugmark.linux.process.SignalCatcher;
import dev.pugmark.linux.record.RecordOptions;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.records.SampleType;
import java.math.BigDecimal;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        description =
                "Shows where the time goes right now, in the whole machine, in running processes or in a command.")
final class TopCommand implements RunsProgram {
    private static final int PLAIN_TICK_MILLIS = 50;
    private static final double SHORTEST_SECONDS = 0.1;
    private static final double LONGEST_SECONDS = 86_400;

    @Mixin
    private final TopFlags recording = new TopFlags();

    @Option(
            names = {"-d", "--refresh"},
            paramLabel = "SECONDS",
            description = "The time between two tables. Default: 1.")
    private double refresh = 1;

    @Option(
            names = "--window",
            paramLabel = "SECONDS",
            description = "Count the samples of this long a time. Default: 10.")
    private double window = 10;

    @Option(
            names = {"-z", "--zero"},
            description = "Count only the samples since the last table.")
    private boolean zero;

    @Option(
            names = {"-s", "--sort"},
            paramLabel = "KEYS",
            description = "Group by these, as for report. Default: dso,symbol.")
    private String sort = "dso,symbol";

    @Mixin
    private final InlineFlags inline = new InlineFlags();

    @Mixin
    private final HybridFlag hybrid = new HybridFlag();

    @Mixin
    private final TimingFlags time = new TimingFlags();

    @Mixin
    private final ColumnFlags columns = new ColumnFlags();

    @Option(
            names = {"-E", "--entries"},
            paramLabel = "N",
            description = "The rows of a plain table. Default: 20.")
    private int entries = 20;

    @Mixin
    private final AnnotateFlags code = new AnnotateFlags();

    @Mixin
    private final SymbolFlags symbols = new SymbolFlags();

    @Override
    public List<String> withheldNames() {
        return List.of("-D", "--delay");
    }

    @Override
    public int run(Console console) {
        refuseIf(entries < 1, "-E needs a number above zero");
        long interval = nanos("-d", refresh);
        ReportOptions report = columns.options();
        report.keys = SortKey.parse(sort);
        report.relative = true;
        report.timeQuantum = interval;
        RollingProfile rolling = new RollingProfile(
                AnalysisOptions.defaults()
                        .with(symbols.options())
                        .inlining(inline.isShown())
                        .joiningCores(hybrid.joinsCores())
                        .with(time.timing()),
                Explorer.detail(report),
                zero ? interval : nanos("--window", window));
        Annotator annotator = code.annotator(symbols.analysis().givenCode(), EventBranches.NONE);
        Findings findings = new Findings();
        RecordOptions options = recording.options(LiveFeed.into(findings));
        options.offCpu = time.timing().needsWaits();
        Screen screen = !code.isPlain && console.isInteractive() ? Screen.open() : null;
        options.silencesCommand = screen != null;
        options.sampleFields |= report.detail().cpus() ? SampleType.CPU : 0;
        LiveFeed feed = new LiveFeed(options, rolling, report, interval, nameOf(options), findings);
        AtomicInteger signalled = new AtomicInteger();
        int status;
        // The screen closes first, so that the terminal is back while the command ends.
        try (feed;
                SignalCatcher _ = new SignalCatcher(List.of(Signal.INT, Signal.TERM, Signal.HUP), signal -> {
                    signalled.set(128 + signal.number());
                    feed.stop();
                });
                screen) {
            feed.awaitStart();
            status = screen != null ? Browser.run(screen, feed, report, annotator) : printTables(feed, report, console);
        }
        console.report(feed.findings());
        return signalled.get() != 0 ? signalled.get() : status != 0 ? status : feed.status();
    }

    private int printTables(LiveFeed feed, ReportOptions report, Console console) {
        for (boolean isLast = false; !isLast && !feed.isOver(); ) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(PLAIN_TICK_MILLIS));
            isLast = feed.hasEnded();
            Feed.Snapshot snapshot = feed.poll();
            if (snapshot != null) {
                snapshot.explorer()
                        .events()
                        .forEach(event -> console.print(table(snapshot, event, report, feed.name())));
            }
        }
        return 0;
    }

    private String table(Feed.Snapshot snapshot, Event event, ReportOptions report, String name) {
        boolean children = report.children && event.attr().samples(SampleType.CALLCHAIN | SampleType.STACK_USER);
        Outline outline = snapshot.explorer()
                .outline(event, Zoom.NONE, children, true, snapshot.totals().applyAsLong(event));
        StringBuilder text = new StringBuilder("# ");
        text.append(Printable.of(Numbers.count(outline.samples(), "sample") + " of " + event.name() + ": " + name));
        text.append("\n# ").append(outline.titles()).append('\n');
        outline.rows().stream()
                .limit(entries)
                .forEach(row -> text.append("  ").append(row.text()).append('\n'));
        return text.append('\n').toString();
    }

    private String nameOf(RecordOptions options) {
        String subject = options.scope.isCpuWide()
                ? Numbers.count(options.scope.cpus().size(), "CPU")
                : options.scope.isCommand()
                        ? options.command.getFirst()
                        : Stream.concat(options.scope.processes().stream(), options.scope.threads().stream())
                                .map(String::valueOf)
                                .collect(Collectors.joining(","));
        return "the last "
                + BigDecimal.valueOf(zero ? refresh : window)
                        .stripTrailingZeros()
                        .toPlainString() + " s of " + subject;
    }

    private static long nanos(String flag, double seconds) {
        refuseIf(
                !(seconds >= SHORTEST_SECONDS && seconds <= LONGEST_SECONDS),
                flag + " takes from 0.1 to 86400 seconds, not " + seconds);
        return (long) (seconds * 1e9);
    }
}
