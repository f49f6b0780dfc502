package dev.pugmark.cli;

import dev.pugmark.export.Format;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Writes a recording as a page, as folded stacks, or for another tool.", sortOptions = false)
final class ExportCommand implements Action {
    @Option(
            names = "--format",
            required = true,
            paramLabel = "FORMAT",
            description = "html, flamegraph, folded, pprof, firefox, perfetto or speedscope.")
    private String format = "";

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "The file to write, compressed if its name ends in .gz. Default: standard output.")
    private String output = "-";

    @Mixin
    private final ExportFlags flags = new ExportFlags();

    @Override
    public int run(Console console) {
        flags.export(Format.named(format), output.equals("-") ? null : Path.of(output), console);
        return 0;
    }
}
