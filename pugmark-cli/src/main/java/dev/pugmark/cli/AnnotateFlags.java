package dev.pugmark.cli;

import dev.pugmark.analysis.annotate.Annotator;
import dev.pugmark.analysis.annotate.Disassembly;
import dev.pugmark.analysis.annotate.SourceFiles;
import dev.pugmark.analysis.branches.EventBranches;
import dev.pugmark.trace.flow.GivenImage;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags of the commands that can show a function's code. */
final class AnnotateFlags {
    @Option(names = "--stdio", description = "Print plain text, as is done when the output is no terminal.")
    boolean isPlain;

    @Mixin
    private final SourceFlags source = new SourceFlags();

    @Option(
            names = "--objdump",
            paramLabel = "PROGRAM",
            description = "The objdump for code that is not x86. Default: one that is found.")
    private @Nullable String objdump;

    Annotator annotator(List<GivenImage> given, EventBranches branches) {
        return new Annotator(source.files(SourceFiles.Use.SHOW), new Disassembly(objdump, given), branches);
    }
}
