package dev.pugmark.spark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.sql.Rows;
import dev.pugmark.sql.SampleSelection;
import dev.pugmark.sql.Scan;
import dev.pugmark.sql.Source;
import dev.pugmark.sql.Table;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.jspecify.annotations.Nullable;

/**
 * The shared folder of binaries. One that is mounted is read in place. From any other file system an executor fetches
 * the files of each build id once, when a recording first maps it.
 */
final class SymbolFolder {
    private static final Map<String, SymbolFolder> FETCHED = new HashMap<>();

    /** Where a tree by build id can lie in the folder. */
    private static final List<String> TREES = List.of("", ".debug/", "usr/lib/debug/");

    private final org.apache.hadoop.fs.Path remote;
    private final Path local;
    private final Map<String, Boolean> asked = new ConcurrentHashMap<>();
    private @Nullable NavigableMap<String, FileStatus> topLevel;

    private SymbolFolder(String folder) throws IOException {
        remote = new org.apache.hadoop.fs.Path(URI.create(folder));
        local = Files.createTempDirectory("pugmark-symbols");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> FileUtil.fullyDelete(local.toFile())));
    }

    /** On the driver. Gives the folder's full URI. */
    static String check(String folder, Configuration hadoop) {
        try {
            org.apache.hadoop.fs.Path path = new org.apache.hadoop.fs.Path(folder);
            FileSystem system = path.getFileSystem(hadoop);
            if (!system.getFileStatus(path).isDirectory()) {
                throw new PugmarkException("the option symbols names " + folder + ", which is not a folder");
            }
            return system.makeQualified(path).toUri().toString();
        } catch (IOException e) {
            throw Failures.of("cannot read the folder " + folder + " of the option symbols", e);
        }
    }

    /** On an executor. Gives a local folder that has what the shared one has for this recording. */
    static Path prepare(String folder, Source recording, Configuration hadoop) throws IOException {
        URI uri = URI.create(folder);
        if (RecordingFile.isLocal(uri)) {
            Path mounted = Path.of(uri.getPath());
            if (!Files.isDirectory(mounted)) {
                throw new IOException("this executor has no folder " + mounted
                        + ". The option symbols needs one that all executors mount, or one on a shared file system");
            }
            return mounted;
        }
        SymbolFolder copy = copyOf(folder);
        FileSystem system = copy.remote.getFileSystem(hadoop);
        for (String id : buildIdsOf(recording)) {
            // Another task that needs this id waits here until its files are whole.
            copy.asked.computeIfAbsent(id, _ -> copy.fetch(id, system));
        }
        return copy.local;
    }

    private static synchronized SymbolFolder copyOf(String folder) throws IOException {
        if (!FETCHED.containsKey(folder)) {
            FETCHED.put(folder, new SymbolFolder(folder));
        }
        return requireNonNull(FETCHED.get(folder));
    }

    private static Set<String> buildIdsOf(Source recording) {
        Set<String> ids = new TreeSet<>();
        try (Scan scan =
                Scan.start(recording, Table.MAPPINGS, Table.MAPPINGS.indexesOf("build_id"), SampleSelection.ALL)) {
            for (Rows rows = scan.next(); rows != null; rows = scan.next()) {
                for (byte[] id : rows.columns().getFirst().texts(rows.size())) {
                    if (id != null && id.length > 2) {
                        ids.add(new String(id, UTF_8));
                    }
                }
            }
        } catch (PugmarkException e) {
            // The scan that follows meets the same damage, and reports it.
        }
        // Older versions of perf pad a short id, and name its file so.
        List.copyOf(ids).forEach(id -> ids.add(id + "0".repeat(Math.max(0, 40 - id.length()))));
        return ids;
    }

    private boolean fetch(String id, FileSystem system) {
        try {
            NavigableMap<String, FileStatus> names = topLevel(system);
            // The recorder's cache: ID.elf, and a kallsyms for each boot.
            for (FileStatus file : names.subMap(id + "-", id + "/").values()) {
                LocalRecording.copy(system, file, local.resolve(file.getPath().getName()), 0);
            }
            for (String tree : TREES) {
                String entry = tree + ".build-id/" + id.substring(0, 2) + "/" + id.substring(2);
                if (names.containsKey(entry.substring(0, entry.indexOf('/')))) {
                    copyIfThere(system, entry);
                    copyIfThere(system, entry + ".debug");
                }
            }
            return true;
        } catch (IOException e) {
            throw Failures.of("cannot fetch the build id " + id + " from " + remote, e);
        }
    }

    private void copyIfThere(FileSystem system, String entry) throws IOException {
        FileStatus status;
        try {
            status = system.getFileStatus(new org.apache.hadoop.fs.Path(remote, entry));
        } catch (FileNotFoundException e) {
            return;
        }
        LocalRecording.copy(system, status, local.resolve(entry), 1);
    }

    private synchronized NavigableMap<String, FileStatus> topLevel(FileSystem system) throws IOException {
        if (topLevel == null) {
            NavigableMap<String, FileStatus> names = new TreeMap<>();
            for (FileStatus file : system.listStatus(remote)) {
                names.put(file.getPath().getName(), file);
            }
            topLevel = names;
        }
        return topLevel;
    }
}
