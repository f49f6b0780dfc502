package dev.pugmark.cli;

import static dev.pugmark.base.bytes.Failures.refuseIf;

import dev.pugmark.analysis.annotate.SourceFiles;
import dev.pugmark.analysis.coverage.Coverage;
import dev.pugmark.export.stacks.Gzip;
import dev.pugmark.export.text.LcovText;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.trace.samples.Itrace;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One run of {@code export --format lcov}. The traces of all inputs add up. */
record CoverageExport(List<Input> inputs, ProfileFlags analysis, SourceFiles sources, Console console) {
    /** With no file, to standard output. */
    void write(@Nullable Path file) {
        if (file != null) {
            ResultFile.check(file);
        }
        Coverage coverage = new Coverage();
        try {
            Set<String> chosen = Set.of();
            for (Input input : inputs) {
                AnalysisOptions options = analysis.options(input);
                refuseIf(
                        !options.filter().symbols().isEmpty()
                                || options.timing().needsWaits()
                                || !options.itrace().has(Itrace.Choice.EXACT),
                        "--symbols, --itrace, --off-cpu and --wall do not apply to coverage; leave them out");
                chosen = options.filter().dsos();
                try (OpenRecording opened = new OpenRecording(input, options);
                        Progress _ = new Progress(console, opened, true)) {
                    coverage.add(opened);
                }
            }
            coverage.resolve(chosen, sources);
        } finally {
            console.report(coverage.findings());
        }
        if (file == null) {
            LcovText.write(coverage, console.out());
        } else if (file.toString().endsWith(".gz")) {
            ResultFile.write(file, out -> Gzip.write(out, zipped -> LcovText.write(coverage, zipped)));
        } else {
            ResultFile.write(file, out -> LcovText.write(coverage, out));
        }
    }
}
