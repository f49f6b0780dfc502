package dev.pugmark.cli;

import static dev.pugmark.base.bytes.Failures.refuseIf;

import dev.pugmark.analysis.diff.Change;
import dev.pugmark.analysis.diff.Comparison;
import dev.pugmark.analysis.diff.Grain;
import dev.pugmark.analysis.diff.Runs;
import dev.pugmark.analysis.profile.Breakdown;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.waits.Elapsed;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Verdict;
import dev.pugmark.export.page.DiffPage;
import dev.pugmark.export.text.report.ChangeText;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.CpuSpans;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.SampleFilter;
import dev.pugmark.recording.perfdata.Input;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(description = "Compares recordings function by function, and tells changes from noise.")
final class DiffCommand implements Action {
    /** Apart from 1 and 2, so that a script can tell a regression from a failure to compare. */
    private static final int REGRESSED = 3;

    private static final int USUAL_ROWS = 30;

    @Parameters(
            paramLabel = "BEFORE AFTER",
            hideParamSyntax = true,
            arity = "0..2",
            description = "The recordings. Default: perf.data.old and perf.data; one alone is compared with perf.data.")
    private List<Path> files = new ArrayList<>();

    @Option(
            names = "--before",
            arity = "1..*",
            paramLabel = "FILE",
            description = "Several runs before the change, as from profile -r. Noise is then how the runs differ.")
    private List<Path> runsBefore = new ArrayList<>();

    @Option(names = "--after", arity = "1..*", paramLabel = "FILE", description = "The runs after the change.")
    private List<Path> runsAfter = new ArrayList<>();

    @Option(names = "--absolute", description = "Compare events, not shares: for two recordings of the same work.")
    private boolean absolute;

    @Option(names = "--children", description = "Count a function's callees for it.")
    private boolean children;

    @Option(
            names = "--fail-above",
            paramLabel = "PERCENT",
            description =
                    "Exit with status 3 if a function or the waiting time grew by more than this many points, and beyond noise.")
    private @Nullable String limit;

    @Mixin
    private final EventOption event = new EventOption();

    @Option(names = "--html", paramLabel = "FILE", description = "Also write a differential flame graph.")
    private @Nullable Path page;

    @Mixin
    private final TopOption rows = new TopOption();

    @Mixin
    private final JsonFlag json = new JsonFlag();

    @Option(names = "--symfs-before", paramLabel = "DIR", description = "As --symfs, for the first recording alone.")
    private @Nullable Path symfsBefore;

    @Mixin
    final ForceFlag force = new ForceFlag();

    @Mixin
    private final ProfileFlags analysis = new ProfileFlags();

    @Override
    public List<String> withheldNames() {
        return List.of("-c", "-C");
    }

    @Override
    public int run(Console console) {
        double percent = parseLimit();
        rows.check();
        chooseRuns();
        List<Input> first = runsBefore.stream().map(file -> open(file, console)).toList();
        List<Input> second = runsAfter.stream().map(file -> open(file, console)).toList();
        if (page != null) {
            ResultFile.check(page);
        }
        Comparison comparison = new Comparison(
                read(first, symfsBefore, console), read(second, null, console), event.name, children, absolute);
        if (page != null) {
            ResultFile.write(page, out -> DiffPage.write(comparison, out));
            console.remark("wrote " + page + (comparison.isBySpread() ? " of each side's first run" : "")
                    + ", which holds the names of functions and binaries, and no code");
        }
        console.report(comparison.findings());
        List<Change> regressions = comparison.regressions(percent);
        try {
            console.print(
                    json.isGiven ? ChangeText.json(comparison) : ChangeText.table(comparison, rows.or(USUAL_ROWS)));
        } catch (Console.ClosedPipe e) {
            // The status must not depend on whether the table was read.
        }
        for (Change change : regressions.subList(0, Math.min(rows.or(USUAL_ROWS), regressions.size()))) {
            console.remark(change.function().name() + " changed by " + Change.signed(change.change())
                    + ", which is above --fail-above " + limit);
        }
        Change leastSure = comparison.leastSure();
        if (regressions.isEmpty() && percent > 0 && percent < 100 * leastSure.noise()) {
            console.remark("--fail-above " + limit + " asks for more than these recordings can show: "
                    + leastSure.function().name() + " could change by " + Change.percent(leastSure.noise())
                    + " unseen. Raise the limit, or give "
                    + (comparison.isBySpread()
                            ? "more or longer runs"
                            : "several runs: profile -r 5, then diff --before FILE... --after FILE..."));
            return Main.BAD_USAGE;
        }
        return regressions.isEmpty() ? 0 : REGRESSED;
    }

    private void chooseRuns() {
        if (runsBefore.isEmpty() && runsAfter.isEmpty()) {
            runsBefore = List.of(files.isEmpty() ? Path.of("perf.data.old") : files.getFirst());
            runsAfter = List.of(files.size() < 2 ? Path.of("perf.data") : files.getLast());
        } else {
            refuseIf(
                    runsBefore.isEmpty() || runsAfter.isEmpty() || !files.isEmpty(),
                    "name the runs of both sides, and nothing else: --before FILE... --after FILE...");
        }
        for (List<Path> side : List.of(runsBefore, runsAfter)) {
            refuseIf(
                    side.stream()
                                    .map(file -> file.toAbsolutePath().normalize())
                                    .distinct()
                                    .count()
                            < side.size(),
                    "a recording is named twice on one side, which would hide how the runs differ; name each once");
        }
        refuseIf(
                Stream.concat(runsBefore.stream(), runsAfter.stream())
                                .filter(file -> file.toString().equals("-"))
                                .count()
                        > 1,
                "only one of the recordings can come from standard input; name the other");
    }

    private double parseLimit() {
        if (limit == null) {
            return Double.POSITIVE_INFINITY;
        }
        refuseIf(
                !limit.matches("(\\d+\\.?\\d*|\\.\\d+)%?"), "--fail-above takes a percentage, as in 2.5; not " + limit);
        return Double.parseDouble(limit.replace("%", ""));
    }

    private static Input open(Path file, Console console) {
        if (file.toString().equals("-")) {
            return Input.of(console.in(), "standard input");
        }
        refuseIf(
                !Files.exists(file),
                "cannot read " + file
                        + ": no such file. Name two recordings, as in pugmark diff before.data after.data");
        return Input.of(file);
    }

    private List<Runs.Run> read(List<Input> inputs, @Nullable Path symfs, Console console) {
        // Runs of one program mostly lack the same names, and one remark on each binary is enough.
        Set<String> told = new HashSet<>();
        return inputs.stream().map(input -> read(input, symfs, told, console)).toList();
    }

    private Runs.Run read(Input input, @Nullable Path symfs, Set<String> told, Console console) {
        AnalysisOptions given = analysis.options(input).showing(event.name);
        AnalysisOptions options =
                symfs == null ? given : given.with(given.symbols().withSymfs(symfs));
        try (OpenRecording data = new OpenRecording(input, options)) {
            Breakdown places = children || page != null ? Breakdown.STACKS : Breakdown.PLACES;
            Breakdown detail = options.timing().recorded() ? places : Grain.keptIn(places);
            Elapsed elapsed = new Elapsed();
            // With --wall, waits are among the functions.
            boolean wantsTimes = options.timing().recorded() && options.filter().equals(SampleFilter.NONE);
            Profile profile = Progress.during(
                    console,
                    data,
                    true,
                    () -> Profile.of(wantsTimes ? data.pass().subscribe(new CpuSpans(elapsed)) : data.pass(), detail));
            List<Finding> findings = profile.summary().findings().stream()
                    .filter(finding -> analysis.verbose.isGiven
                            || finding.kind() != FindingKind.UNNAMED
                            || !told.contains(finding.subject()))
                    .toList();
            analysis.verbose.lines(findings).forEach(line -> console.remark(input.name() + ": " + line));
            Verdict.of(findings).weighty().forEach(finding -> told.add(finding.subject()));
            // Only our own recording of waits says when it began and ended.
            boolean hasTimes =
                    wantsTimes && data.data().header().notes().waits().begin() != 0;
            return hasTimes
                    ? new Runs.Run(profile, elapsed.nanos(), elapsed.allBlocked())
                    : new Runs.Run(profile, 0, 0);
        }
    }
}
