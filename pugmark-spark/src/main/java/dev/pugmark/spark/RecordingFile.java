package dev.pugmark.spark;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Failures;
import java.io.IOException;
import java.io.Serializable;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** A recording on a Hadoop file system: a file, or a folder that {@code perf record --threads} wrote. */
record RecordingFile(URI uri, long size) implements Serializable {
    /** Links could lead in a circle. */
    private static final int DEEPEST_FOLDER = 32;

    /** Each recording that the globs match, once. Any other folder stands for the recordings under it. */
    static List<RecordingFile> list(List<String> globs, Configuration hadoop) {
        Map<URI, RecordingFile> found = new TreeMap<>();
        for (String glob : globs) {
            try {
                Path pattern = new Path(glob);
                FileSystem system = pattern.getFileSystem(hadoop);
                FileStatus[] matches = system.globStatus(pattern);
                if (matches == null || matches.length == 0) {
                    throw new PugmarkException("no file matches " + glob);
                }
                for (FileStatus match : matches) {
                    if (!isHidden(match) || match.getPath().getName().equals(pattern.getName())) {
                        add(system, match, 0, found);
                    }
                }
            } catch (IOException e) {
                throw Failures.of("cannot list " + glob, e);
            }
        }
        return List.copyOf(found.values());
    }

    static boolean isLocal(URI uri) {
        return "file".equals(uri.getScheme());
    }

    /** For a local file, the path that {@code pugmark sql} gives. */
    String name() {
        return isLocal(uri) ? uri.getPath() : new Path(uri).toString();
    }

    private static void add(FileSystem system, FileStatus file, int depth, Map<URI, RecordingFile> found)
            throws IOException {
        FileStatus[] parts = file.isDirectory() ? system.listStatus(file.getPath()) : new FileStatus[] {file};
        if (!file.isDirectory()
                || Arrays.stream(parts)
                        .anyMatch(part ->
                                part.isFile() && part.getPath().getName().equals("data"))) {
            URI uri = system.makeQualified(file.getPath()).toUri();
            found.put(
                    uri,
                    new RecordingFile(
                            uri,
                            Arrays.stream(parts).mapToLong(FileStatus::getLen).sum()));
        } else if (depth == DEEPEST_FOLDER) {
            throw new IOException("folders nest too deeply at " + file.getPath());
        } else {
            for (FileStatus part : parts) {
                if (!isHidden(part)) {
                    add(system, part, depth + 1, found);
                }
            }
        }
    }

    /** Hadoop's convention, for markers and checksums. */
    private static boolean isHidden(FileStatus file) {
        String name = file.getPath().getName();
        return name.startsWith(".") || name.startsWith("_");
    }
}
