package dev.pugmark.cli;

import static dev.pugmark.base.bytes.Failures.refuseIf;

import dev.pugmark.analysis.annotate.SourceFiles;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.text.Printable;
import dev.pugmark.export.archive.Contents;
import dev.pugmark.machine.image.Stores;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.recording.archive.ArchiveWriter;
import dev.pugmark.recording.archive.Item;
import dev.pugmark.recording.archive.Role;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.trace.samples.Itrace;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        description =
                "Writes one file with a recording and the binaries, debug files and sources that it needs. Every command opens it with -i.")
final class ArchiveCommand implements Action {
    @Mixin
    private final InputOption recording = new InputOption();

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "The archive to write; - for standard output.")
    private @Nullable String output;

    @Option(names = "--list", description = "Only list what would go in.")
    private boolean onlyLists;

    @Option(
            names = "--local-files",
            description = "Take binaries from this machine's folders although the recording is from elsewhere.")
    private boolean localFiles;

    @Mixin
    private final SourceFlags source = new SourceFlags();

    @Mixin
    private final SymbolFlags symbols = new SymbolFlags();

    @Mixin
    private final JobsOption jobs = new JobsOption();

    @Override
    public int run(Console console) {
        refuseIf(output == null && !onlyLists, "name the archive with -o FILE, or see what would go in with --list");
        boolean isPiped = !onlyLists && "-".equals(output);
        refuseIf(
                isPiped && console.outIsTerminal(),
                "-o - would write an archive to the terminal; pipe it, or name a file");
        Path file = onlyLists || isPiped || output == null ? null : Path.of(output);
        SourceFiles sources = source.files(SourceFiles.Use.EMBED);
        AnalysisOptions options = symbols.analysis().withJobs(jobs.count()).with(Itrace.EXACT);
        Input input = recording.input(console);
        if (file != null) {
            ResultFile.check(file);
        }
        Contents contents;
        try (OpenRecording data = new OpenRecording(input.repeatable(), options)) {
            contents = Progress.during(console, data, true, () -> Contents.of(data, sources, localFiles));
        }
        List<Item> items = contents.items();
        if (file != null) {
            ResultFile.writePrivate(file, out -> write(items, out));
        }
        if (isPiped) {
            write(items, console.out());
            console.err().print(list(items));
        } else {
            console.print(list(items));
        }
        console.report(contents.findings());
        if (file != null) {
            console.remark(
                    "wrote " + file + " (" + kilobytes(file.toFile().length()) + "); any command opens it with -i");
        }
        return 0;
    }

    private void write(List<Item> items, OutputStream out) {
        Failures.attempt("cannot write " + output, () -> ArchiveWriter.write(items, out));
    }

    private static String list(List<Item> items) {
        return items.stream()
                .map(item -> "%-14s%12s  %s\n"
                        .formatted(
                                item.role().label(),
                                item.role() == Role.SETTING
                                        ? item.key()
                                        : kilobytes(item.content().size()),
                                Printable.of(describe(item))))
                .distinct()
                .collect(Collectors.joining());
    }

    private static String describe(Item item) {
        return Stores.isDownload(item.origin()) ? item.key().replace('\0', ' ') + " (from debuginfod)" : item.origin();
    }

    private static String kilobytes(long bytes) {
        return (bytes + 1023) / 1024 + " kB";
    }
}
