package dev.pugmark.cli;

import static dev.pugmark.base.bytes.Failures.refuseIf;

import dev.pugmark.PugmarkException;
import dev.pugmark.analysis.annotate.SourceFiles;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.waits.TimeSpent;
import dev.pugmark.base.bytes.NameClaim;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.export.page.Viewer;
import dev.pugmark.export.stacks.Request;
import dev.pugmark.export.text.report.Answer;
import dev.pugmark.linux.open.Scope;
import dev.pugmark.linux.process.Exit;
import dev.pugmark.linux.record.CallGraph;
import dev.pugmark.linux.record.JitOptions;
import dev.pugmark.linux.record.RecordOptions;
import dev.pugmark.linux.record.Recorder;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.recording.perfdata.Input;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description =
                "Runs a program or attaches to one, prints where it runs and where it waits, and writes perf.data and the viewer profile.html.")
final class ProfileCommand implements RunsProgram {
    private static final int DEFAULT_FREQUENCY = 1000;

    @Option(
            names = {"-F", "--freq"},
            paramLabel = "HZ",
            description = "Samples a second. Default: 1000, or 250 by timer.")
    private @Nullable Integer frequency;

    @Option(
            names = {"-p", "--pid"},
            split = ",",
            paramLabel = "PID",
            description = "Profile these running processes, until they or COMMAND end, or until Ctrl-C.")
    private List<Integer> processes = new ArrayList<>();

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "The recording. Default: perf.data.")
    private @Nullable Path givenOutput;

    @Option(
            names = {"-r", "--repeat"},
            paramLabel = "N",
            description = "Run the command N times, into perf.1.data and so on, for diff --before and --after.")
    private int runs = 1;

    @Option(names = "--html", paramLabel = "FILE", description = "The viewer. Default: profile.html.")
    private @Nullable Path givenPage;

    @Option(
            names = "--no-runtime-options",
            description = "Set no variables that make a JVM, Python, Node.js or .NET describe its code.")
    private boolean leavesRuntimes;

    @Mixin
    private final TopOption rows = new TopOption();

    @Mixin
    private final VerboseFlag verbose = new VerboseFlag();

    @Mixin
    private final InlineFlags inline = new InlineFlags();

    @Mixin
    private final SourceFlags sources = new SourceFlags();

    @Mixin
    private final ArgumentsOption arguments = new ArgumentsOption();

    @Mixin
    private final HybridFlag hybrid = new HybridFlag();

    @Mixin
    private final JobsOption jobs = new JobsOption();

    @Parameters(
            paramLabel = "COMMAND",
            description = "The program and its arguments. With -p it sets the duration, as in sleep 10.")
    private List<String> command = new ArrayList<>();

    @Override
    public int run(Console console) {
        rows.check();
        refuseIf(frequency != null && frequency < 1, "-F needs a number above zero");
        refuseIf(
                command.isEmpty() && processes.isEmpty(),
                "profile needs a COMMAND to run, or a running process with -p PID");
        refuseIf(runs < 1, "-r needs a number above zero");
        refuseIf(runs > 1 && command.isEmpty(), "-r repeats a command, and cannot be used without one");
        try (Claimed output = Claimed.of(givenOutput, "perf", ".data");
                Claimed page = Claimed.of(givenPage, "profile", ".html")) {
            return profile(output.path, page.path, console);
        }
    }

    private int profile(Path named, Path page, Console console) {
        Path output = runs == 1 ? named : numbered(named, String.valueOf(runs));
        refuseIf(
                page.toAbsolutePath().normalize().equals(output.toAbsolutePath().normalize()),
                "--html and -o name the same file, " + page);
        refuseIf(
                page.toAbsolutePath()
                        .normalize()
                        .equals(Path.of(output + ".old").toAbsolutePath().normalize()),
                "--html names " + page + ", where the former recording is kept");
        refuseIf(
                named.toString().equals("-") || (Files.exists(output) && !Files.isRegularFile(output)),
                "profile reads its recording back, so -o must name a file, not " + named);
        refuseIf(
                runs > 1 && Files.exists(numbered(named, String.valueOf(runs + 1))),
                numbered(named, String.valueOf(runs + 1))
                        + " is left from more runs, and would be taken for one of these;"
                        + " remove the old runs, or choose another name with -o");
        ResultFile.check(page);
        SourceFiles sourceFiles = sources.files(SourceFiles.Use.EMBED);
        AnalysisOptions analysis = AnalysisOptions.defaults()
                .withJobs(jobs.count())
                .inlining(inline.isShown())
                .joiningCores(hybrid.joinsCores());
        Set<String> said = ConcurrentHashMap.newKeySet();
        Consumer<String> remarks = remark -> {
            if (said.add(remark)) {
                console.remark(remark);
            }
        };
        for (int run = 1; run < runs; run++) {
            Recorder recorder = new Recorder(recordOptions(numbered(named, String.valueOf(run))), remarks);
            int status = recorder.run().status();
            if (status != 0 || recorder.wasSignalled()) {
                console.remark("stopped at run " + run + " of " + runs + ", which ended with status " + status);
                return Math.max(1, status);
            }
        }
        RecordOptions options = recordOptions(output);
        Recorder.Result result = new Recorder(options, remarks).run();
        OpenRecording recording = new OpenRecording(Input.of(output), analysis);
        TimeSpent time = new TimeSpent(recording);
        Viewer viewer = new Viewer(
                new Request(recording, null, null, arguments.isGiven, sourceFiles, ExportFlags.progressOn(console)));
        Profile profile = viewer.selection().profile();
        try {
            console.print(answer(profile, time, processes.isEmpty() ? result.exit() : null));
        } finally {
            // Also when the reader of the table has gone.
            ResultFile.write(page, viewer::write);
        }
        // The other remarks are on the page, and in its banner.
        // What the recorder has to say is never crowded out of the answer's few lines.
        console.report(profile.summary().findings().stream()
                .filter(finding -> finding.kind() == FindingKind.RECORDER)
                .toList());
        Finding contents = viewer.findings().getLast();
        console.remark(verbose.isGiven ? contents.line() : contents.headline());
        for (String risk : result.status() == 0 ? List.<String>of() : JitOptions.risksTaken(options)) {
            console.remark("if the command fails only here, use --no-runtime-options: " + risk);
        }
        console.remark(
                runs > 1
                        ? "wrote " + numbered(named, "*") + " for diff; the table and " + page + " are of the last run"
                        : "wrote " + output + " and " + page + "; pugmark report"
                                + (output.equals(Path.of("perf.data")) ? "" : " -i " + output) + " shows the callers");
        return result.status();
    }

    /** Without an {@code exit}, the samples say which time is the user's. */
    private String answer(Profile profile, TimeSpent time, @Nullable Exit exit) {
        long user = exit == null ? time.sampledInUser() : 1000 * exit.userMicros();
        long system = exit == null ? time.running() - user : 1000 * exit.systemMicros();
        return Answer.of(profile, time, user, system, rows.or(0), verbose.isGiven);
    }

    /** The number goes before the extension. */
    private static Path numbered(Path file, String number) {
        return Path.of(file.toString().replaceFirst("(\\.data)?$", "." + number + "$1"));
    }

    private RecordOptions recordOptions(Path output) {
        RecordOptions options = new RecordOptions();
        options.command = command;
        options.scope = new Scope(processes, List.of(), List.of(), true);
        options.frequency = frequency == null ? 0 : frequency;
        options.usualFrequency = DEFAULT_FREQUENCY;
        options.mayUseTimer = true;
        options.offCpu = true;
        options.callGraph = CallGraph.parse("auto");
        JitOptions.addTo(options, !leavesRuntimes);
        options.output = output;
        options.commandLine = Stream.of(
                        Stream.of("pugmark", "profile"),
                        processes.stream().flatMap(pid -> Stream.of("-p", pid.toString())),
                        Stream.of("--"),
                        command.stream())
                .flatMap(words -> words)
                .toList();
        return options;
    }

    /** A name that stays this run's until it has read its recording back and written its page. */
    private record Claimed(Path path, NameClaim claim) implements AutoCloseable {
        /** While other runs have the default name, it gets a number. */
        static Claimed of(@Nullable Path given, String stem, String extension) {
            for (int number = 1; ; number++) {
                Path path = given != null ? given : Path.of(stem + (number == 1 ? "" : "-" + number) + extension);
                // A numbered file that is there already is some earlier run's only copy.
                NameClaim claim = number > 1 && Files.exists(path) ? null : NameClaim.tryOn(path);
                if (claim != null) {
                    return new Claimed(path, claim);
                } else if (given != null) {
                    throw new PugmarkException("cannot write " + path
                            + ": another run of pugmark is still writing it. Choose another name");
                }
            }
        }

        @Override
        public void close() {
            claim.close();
        }
    }
}
