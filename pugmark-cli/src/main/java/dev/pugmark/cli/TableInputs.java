package dev.pugmark.cli;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.FilesInUse;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.sql.Source;
import dev.pugmark.sql.duckdb.Database;
import dev.pugmark.sql.duckdb.ParquetFolder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** The recordings and exported folders that {@code sql} and {@code export --format parquet} read. */
final class TableInputs {
    /** The flags that mean something for rows which have been computed already. */
    private static final Set<String> FOR_EXPORTED = Set.of("--input", "--format", "--output", "--jobs", "--arguments");

    private final AnalysisFlags analysis;
    private final boolean withArguments;
    private final Console console;
    private final List<Source> recordings = new ArrayList<>();
    private final List<Path> exports = new ArrayList<>();

    TableInputs(
            BareTraceFlags bare,
            List<String> names,
            AnalysisFlags analysis,
            boolean withArguments,
            CommandSpec command,
            Console console) {
        this.withArguments = withArguments;
        this.analysis = analysis;
        this.console = console;
        Input trace = bare.input(!names.isEmpty());
        if (names.isEmpty() || names.contains("-")) {
            recordings.add(new Unnamed(names.isEmpty() ? null : "-", trace));
        }
        List<Path> files = Globs.files(names);
        // DuckDB's own threads open the recordings, so they are noted here.
        if (names.contains("-") || (names.isEmpty() && console.inIsPipe())) {
            FilesInUse.noteStream();
        }
        if (names.isEmpty()) {
            FilesInUse.noteRead(Path.of("perf.data"));
        }
        for (Path file : files) {
            FilesInUse.noteRead(file);
            if (Files.exists(file.resolve("data"))) {
                FilesInUse.noteRead(file.resolve("data"));
            }
            if (ParquetFolder.isOne(file)) {
                refuseAnalysisFlags(file, command);
                exports.add(file);
                ParquetFolder.files(file).forEach(FilesInUse::noteRead);
            } else {
                recordings.add(new Named(file, files.size() == 1));
            }
        }
    }

    Database open() {
        return new Database(recordings, exports, analysis.jobs());
    }

    private static Path placeOf(Path file) {
        return file.toAbsolutePath().normalize();
    }

    private static void refuseAnalysisFlags(Path folder, CommandSpec command) {
        for (OptionSpec option : command.commandLine().getParseResult().matchedOptions()) {
            if (!FOR_EXPORTED.contains(option.longestName())) {
                throw new PugmarkException(option.longestName() + " cannot change the rows in " + folder
                        + "; use a WHERE clause, or give the flag when exporting");
            }
        }
    }

    private abstract class Flagged implements Source {
        @Override
        public boolean showsArguments() {
            return withArguments;
        }

        @Override
        public AnalysisOptions options(Input input) {
            return analysis.options(input);
        }
    }

    private final class Named extends Flagged {
        private final Path file;
        private final boolean isKept;
        private @Nullable Input kept;

        /** An input that is kept is decompressed only once, but holds its temporary file to the end. */
        Named(Path file, boolean isAlone) {
            this.file = file;
            // A named pipe cannot be opened again.
            isKept = isAlone || !(Files.isRegularFile(file) || Files.isDirectory(file));
            if (!Files.exists(file)) {
                // It fails now, even if the query would not have come to it.
                kept = Input.of(file);
            }
        }

        @Override
        public String name() {
            return file.toString();
        }

        @Override
        public String place() {
            return placeOf(file).toString();
        }

        @Override
        public synchronized Input input() {
            Input input = kept != null ? kept : Input.of(file).repeatable();
            kept = isKept ? input : null;
            return input;
        }
    }

    /** Standard input or perf.data. A query that reads no table needs neither. */
    private final class Unnamed extends Flagged {
        private final @Nullable String given;
        private @Nullable Input kept;

        Unnamed(@Nullable String given, @Nullable Input opened) {
            kept = opened;
            this.given = given;
        }

        @Override
        public synchronized String name() {
            return kept == null ? "" : kept.name();
        }

        @Override
        public String place() {
            Path path = input().path();
            return path == null ? "-" : placeOf(path).toString();
        }

        @Override
        public synchronized Input input() {
            if (kept == null) {
                kept = InputOption.input(given, console).repeatable();
            }
            return kept;
        }
    }
}
