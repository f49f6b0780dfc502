package dev.pugmark.spark;

import dev.pugmark.PugmarkException;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.sql.Source;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.jspecify.annotations.Nullable;

/** A recording where it can be mapped: in place if it is a local file, else a copy that lasts until it is closed. */
final class LocalRecording implements Source, AutoCloseable {
    private final RecordingFile file;
    private final ReadOptions options;
    private final Path path;
    private final @Nullable Path scratch;
    private @Nullable Path symfs;
    private @Nullable Input input;

    private LocalRecording(RecordingFile file, ReadOptions options, Path path, @Nullable Path scratch) {
        this.file = file;
        this.options = options;
        this.path = path;
        this.scratch = scratch;
    }

    static LocalRecording of(RecordingFile file, ReadOptions options, Configuration hadoop) throws IOException {
        if (RecordingFile.isLocal(file.uri())) {
            Path path = Path.of(file.name());
            if (Files.notExists(path)) {
                throw new FileNotFoundException(file.name());
            }
            return new LocalRecording(file, options, path, null);
        }
        Path scratch = Files.createTempDirectory("pugmark-spark");
        LocalRecording copy = new LocalRecording(file, options, scratch.resolve("recording"), scratch);
        try {
            org.apache.hadoop.fs.Path remote = new org.apache.hadoop.fs.Path(file.uri());
            FileSystem system = remote.getFileSystem(hadoop);
            copy(system, system.getFileStatus(remote), copy.path, 2);
            return copy;
        } catch (IOException | RuntimeException e) {
            copy.close();
            throw e;
        }
    }

    /** Copies a file, or a folder as far as {@code depth} levels down. */
    static void copy(FileSystem system, FileStatus from, Path to, int depth) throws IOException {
        if (!from.isDirectory()) {
            Files.createDirectories(to.getParent());
            try (InputStream in = system.open(from.getPath())) {
                Files.copy(in, to, StandardCopyOption.REPLACE_EXISTING);
            }
        } else if (depth > 0) {
            for (FileStatus part : system.listStatus(from.getPath())) {
                copy(system, part, to.resolve(part.getPath().getName()), depth - 1);
            }
        }
    }

    void useSymbols(Path folder) {
        symfs = folder;
    }

    /** From the header alone. A file that is bad fails later, in the scan. */
    boolean mayHaveTrace() {
        try (PerfData data = input().open()) {
            return data.wholeHeader().events().list().stream()
                    .anyMatch(event -> event.attr().type() > EventAttr.TYPE_BREAKPOINT);
        } catch (PugmarkException e) {
            return false;
        }
    }

    /** The text, with the user's name for the recording in place of the copy's. */
    String withOwnName(String text) {
        return text.replace(name() + ": " + path, name()).replace(path.toString(), name());
    }

    @Override
    public String name() {
        return file.name();
    }

    @Override
    public String place() {
        return file.name();
    }

    @Override
    public synchronized Input input() {
        if (input == null) {
            input = Input.of(path).repeatable();
        }
        return input;
    }

    @Override
    public AnalysisOptions options(Input opened) {
        return options.analysis(symfs);
    }

    @Override
    public void close() {
        if (scratch != null) {
            FileUtil.fullyDelete(scratch.toFile());
        }
    }
}
