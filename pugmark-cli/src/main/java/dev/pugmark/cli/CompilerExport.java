package dev.pugmark.cli;

import static dev.pugmark.base.bytes.Failures.refuseIf;

import dev.pugmark.analysis.branches.BranchSum;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.export.compilers.BinaryChoice;
import dev.pugmark.export.compilers.ChosenBinary;
import dev.pugmark.export.compilers.CompilerFormat;
import dev.pugmark.export.stacks.Gzip;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.recording.perfdata.Input;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One run of {@code export} for a compiler or for BOLT. Every -i counts, and can be a glob. */
record CompilerExport(
        InputOption recording,
        List<String> names,
        ProfileFlags analysis,
        @Nullable String event,
        Console console) {
    /** With no file, to standard output. */
    void write(CompilerFormat format, @Nullable Path file) {
        refuseIf(
                analysis.dsos.contains(",") && BinaryChoice.fileNamedBy(analysis.dsos) == null,
                "a profile is for one binary; give one name with --dso, and export each by itself");
        if (file != null) {
            ResultFile.check(file);
        }
        BranchSum sum = new BranchSum(event);
        for (Input input : recording.inputs(names, console)) {
            try (OpenRecording opened = new OpenRecording(input, optionsFor(input))) {
                try (Progress _ = new Progress(console, opened, true)) {
                    sum.add(opened);
                }
            }
        }
        List<Finding> remarks = new ArrayList<>();
        TextBuffer text;
        try {
            ChosenBinary binary = ChosenBinary.of(sum, analysis.dsos);
            remarks.addAll(binary.findings());
            text = format.write(binary, remarks::add);
        } finally {
            analysis.verbose.reportWithoutVerdict(sum.findings(), console);
        }
        if (file == null) {
            text.flushTo(console.out());
        } else if (file.toString().endsWith(".gz")) {
            ResultFile.write(file, out -> Gzip.write(out, text::flushTo));
        } else {
            ResultFile.write(file, text::flushTo);
        }
        console.report(remarks);
    }

    /** A file that {@code --dso} names is found as if its folder were given. */
    private AnalysisOptions optionsFor(Input input) {
        AnalysisOptions options = analysis.options(input).showing(event);
        refuseIf(
                !options.filter().symbols().isEmpty() || options.timing().needsWaits(),
                "--symbols, --off-cpu and --wall do not apply to a profile for a compiler; leave them out");
        Path file = BinaryChoice.fileNamedBy(analysis.dsos);
        return file == null || options.symbols().symfs() != null
                ? options
                : options.with(options.symbols().withSymfs(file.getParent()));
    }
}
