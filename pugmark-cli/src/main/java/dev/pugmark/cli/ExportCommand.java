package dev.pugmark.cli;

import static dev.pugmark.base.bytes.Failures.refuseIf;
import static java.util.Objects.requireNonNull;

import dev.pugmark.export.Format;
import dev.pugmark.export.compilers.CompilerFormat;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(description = "Writes a recording as a page, as folded stacks, or for another tool.")
final class ExportCommand implements Action {
    @Option(
            names = "--format",
            required = true,
            paramLabel = "FORMAT",
            description =
                    "html, flamegraph, folded, pprof, firefox, perfetto, speedscope or parquet; lcov, for a trace's coverage; for compilers, llvm-sample, bolt or autofdo, of the binary that --dso names.")
    private String format = "";

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description =
                    "The file to write, compressed if its name ends in .gz. Default: standard output. For parquet, a folder.")
    private String output = "-";

    @Mixin
    private final ExportFlags flags = new ExportFlags();

    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public int run(Console console) {
        Path target = output.equals("-") ? null : Path.of(output);
        CompilerFormat forCompiler = CompilerFormat.named(format);
        if (forCompiler != null) {
            flags.exportCounts(forCompiler, target, requireNonNull(spec), console);
        } else if (format.equalsIgnoreCase("lcov")) {
            flags.exportCoverage(target, requireNonNull(spec), console);
        } else if (format.equalsIgnoreCase("parquet")) {
            flags.exportTables(target, requireNonNull(spec), console);
        } else {
            refuseIf(
                    requireNonNull(spec).findOption("--input").stringValues().stream()
                                    .distinct()
                                    .count()
                            > 1,
                    "--format " + format
                            + " is of one recording, but -i was given more than once; export each by itself");
            flags.export(Format.named(format), target, console);
        }
        return 0;
    }
}
