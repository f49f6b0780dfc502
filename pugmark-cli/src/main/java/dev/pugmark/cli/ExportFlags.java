package dev.pugmark.cli;

import static dev.pugmark.base.bytes.Failures.refuseIf;

import dev.pugmark.PugmarkException;
import dev.pugmark.analysis.annotate.SourceFiles;
import dev.pugmark.analysis.profile.Measure;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.export.Format;
import dev.pugmark.export.compilers.CompilerFormat;
import dev.pugmark.export.stacks.Export;
import dev.pugmark.export.stacks.Gzip;
import dev.pugmark.export.stacks.Request;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.Summary;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.sql.duckdb.Database;
import dev.pugmark.sql.duckdb.ParquetFolder;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;

/** The flags that {@code export} and {@code view} share, and the run that both make. */
final class ExportFlags {
    @Mixin
    private final InputOption recording = new InputOption();

    @Mixin
    private final EventOption event = new EventOption();

    @Option(
            names = "--weight",
            paramLabel = "WEIGHT",
            description = "What a stack counts: samples or period. Default: period in the viewer, else samples.")
    private @Nullable Measure weight;

    @Mixin
    private final SourceFlags sources = new SourceFlags();

    @Mixin
    private final ArgumentsOption arguments = new ArgumentsOption();

    @Mixin
    private final ProfileFlags analysis = new ProfileFlags();

    /** With no file, to standard output. A file whose name ends in .gz is compressed. */
    void export(Format format, @Nullable Path file, Console console) {
        refuseIf(
                file == null && format.isBinary() && console.outIsTerminal(),
                "this format is binary; name a file with -o FILE, or pipe it");
        Input input = format.needsPasses() ? recording.input(console).repeatable() : recording.input(console);
        AnalysisOptions options = analysis.options(input).showing(event.name);
        refuseIf(
                !options.timing().recorded() && (event.name != null || weight == Measure.SAMPLES),
                "--off-cpu and --wall give nanoseconds, not the samples of an event; leave out "
                        + (event.name != null ? "--event" : "--weight"));
        if (file != null) {
            ResultFile.check(file);
        }
        Export export = format.read(new Request(
                new OpenRecording(input, options),
                event.name,
                weight,
                arguments.isGiven,
                sources.files(SourceFiles.Use.EMBED),
                progressOn(console)));
        if (file == null) {
            export.write(console.out());
        } else if (file.toString().endsWith(".gz") && !format.isCompressed()) {
            ResultFile.write(file, out -> Gzip.write(out, export::write));
        } else {
            ResultFile.write(file, export::write);
        }
        Summary summary = export.selection().profile().summary();
        if (export.hasCalls()) {
            analysis.verbose.report(summary.findings(), console);
        } else {
            analysis.remarkOn(summary, console);
        }
        List<Finding> said = summary.findings();
        export.findings().stream().filter(finding -> !said.contains(finding)).forEach(console::report);
    }

    void exportCoverage(@Nullable Path file, CommandSpec command, Console console) {
        refuseIf(
                event.name != null || weight != null,
                "--event and --weight do not apply to coverage, which counts what a trace ran");
        List<Input> inputs = recording.inputs(command.findOption("--input").stringValues(), console);
        new CoverageExport(inputs, analysis, sources.files(SourceFiles.Use.SHOW), console).write(file);
    }

    /** The tables of {@code sql}. Here every -i counts, and can be a glob. */
    void exportTables(@Nullable Path folder, CommandSpec command, Console console) {
        if (folder == null) {
            throw new PugmarkException("Parquet is one file for each table; name a folder with -o DIR");
        }
        refuseIf(
                event.name != null || weight != null,
                "--event and --weight do not apply to Parquet: samples has the columns event and period");
        refuseIf(
                analysis.timing().needsWaits(),
                "--off-cpu and --wall do not apply to Parquet: the table waits is always written");
        TableInputs inputs = new TableInputs(
                recording.bare,
                command.findOption("--input").stringValues(),
                analysis,
                arguments.isGiven,
                command,
                console);
        try (Database database = inputs.open()) {
            ParquetFolder.write(database, folder);
            console.report(database.findings());
        }
    }

    void exportCounts(CompilerFormat format, @Nullable Path file, CommandSpec command, Console console) {
        refuseIf(weight != null, "--weight does not apply to a profile for a compiler, which counts executions");
        new CompilerExport(recording, command.findOption("--input").stringValues(), analysis, event.name, console)
                .write(format, file);
    }

    static Request.Progress progressOn(Console console) {
        return (data, pass) -> Progress.during(console, data, true, pass);
    }
}
