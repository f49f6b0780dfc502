package dev.pugmark.cli;

import dev.pugmark.analysis.annotate.SourceFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The flags of the commands that show or embed source code. */
final class SourceFlags {
    @Option(names = "--no-source", description = "Read no source files.")
    private boolean none;

    @Option(
            names = "--source-dir",
            paramLabel = "DIR",
            description = "Look for source files under DIR, and trust what is there. Repeatable.")
    private List<Path> folders = new ArrayList<>();

    SourceFiles files(SourceFiles.Use use) {
        return new SourceFiles(none ? SourceFiles.Use.NONE : use, folders);
    }
}
