package dev.pugmark.cli;

import dev.pugmark.PugmarkException;
import dev.pugmark.export.annotate.SourceFiles;
import dev.pugmark.export.page.Viewer;
import dev.pugmark.export.stacks.Request;
import dev.pugmark.image.SymbolOptions;
import dev.pugmark.linux.process.CommandNotRunException;
import dev.pugmark.linux.record.CallGraph;
import dev.pugmark.linux.record.JitOptions;
import dev.pugmark.linux.record.RecordOptions;
import dev.pugmark.linux.record.Recorder;
import dev.pugmark.perfdata.Input;
import dev.pugmark.pipeline.AnalysisOptions;
import dev.pugmark.pipeline.SampleFilter;
import dev.pugmark.profile.Profile;
import dev.pugmark.report.Hottest;
import dev.pugmark.unwind.UnwindMethod;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = "Runs a program, prints its hottest functions, and writes perf.data and the viewer profile.html.",
        sortOptions = false)
final class ProfileCommand implements RunsProgram {
    private static final int DEFAULT_FREQUENCY = 1000;
    private static final int DEFAULT_ROWS = 20;

    @Option(
            names = {"-F", "--freq"},
            paramLabel = "HZ",
            description = "Samples a second. Default: 1000.")
    private int frequency = DEFAULT_FREQUENCY;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "The recording. Default: perf.data.")
    private Path output = Path.of("perf.data");

    @Option(names = "--html", paramLabel = "FILE", description = "The viewer. Default: profile.html.")
    private Path page = Path.of("profile.html");

    @Option(names = "--top", paramLabel = "N", description = "How many functions to print. Default: 20.")
    private int rows = DEFAULT_ROWS;

    @Option(names = "--no-inline", description = "Count inlined code in the function that holds it.")
    private boolean noInline;

    @Mixin
    private final SourceFlags sources = new SourceFlags();

    @Mixin
    private final JobsOption jobs = new JobsOption();

    @Parameters(paramLabel = "COMMAND", arity = "1..*", description = "The program and its arguments.")
    private List<String> command = new ArrayList<>();

    @Override
    public int run(Console console) {
        if (frequency < 1 || rows < 1) {
            throw new PugmarkException((frequency < 1 ? "-F" : "--top") + " needs a number above zero");
        }
        if (page.toAbsolutePath().normalize().equals(output.toAbsolutePath().normalize())) {
            throw new PugmarkException("--html and -o name the same file, " + page);
        }
        if (output.toString().equals("-") || (Files.exists(output) && !Files.isRegularFile(output))) {
            throw new PugmarkException("profile reads its recording back, so -o must name a file, not " + output);
        }
        ResultFile.check(page, null);
        SourceFiles sourceFiles = sources.files(SourceFiles.Use.EMBED);
        AnalysisOptions analysis = new AnalysisOptions(
                SymbolOptions.DEFAULT, jobs.count(), UnwindMethod.all(), !noInline, SampleFilter.NONE);
        int status;
        try {
            status = new Recorder(recordOptions(), console::remark).run().status();
        } catch (CommandNotRunException e) {
            console.remark(e.getMessage());
            return e.status();
        }
        Viewer viewer = new Viewer(
                new Request(Input.of(output), analysis, null, null, sourceFiles, ExportFlags.progressOn(console)));
        Profile profile = viewer.selection().profile();
        try {
            console.print(Hottest.of(profile, rows));
            profile.summary().remarks().forEach(console::remark);
        } finally {
            // Also when the reader of the table has gone.
            ResultFile.write(page, viewer::write);
        }
        // The other remarks are on the page, and in its banner.
        console.remark(viewer.remarks().getLast());
        console.remark("wrote " + output + " and " + page + "; pugmark report shows the callers");
        return status;
    }

    private RecordOptions recordOptions() {
        RecordOptions options = new RecordOptions();
        options.command = command;
        options.frequency = frequency;
        options.callGraph = CallGraph.parse("auto");
        JitOptions.addTo(options);
        options.output = output;
        options.commandLine = Stream.concat(Stream.of("pugmark", "profile", "--"), command.stream())
                .toList();
        return options;
    }
}
