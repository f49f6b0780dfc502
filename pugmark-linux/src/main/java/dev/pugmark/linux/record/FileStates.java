package dev.pugmark.linux.record;

import dev.pugmark.linux.write.Encoder;
import dev.pugmark.perfdata.Feature;
import dev.pugmark.records.MmapRecord;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** When each binary without a build id had last been written, as it was mapped: the only sign of its identity. */
final class FileStates {
    private record Key(String path, long inode) {}

    private final Map<Key, FileTime> modified = new LinkedHashMap<>();

    void note(MmapRecord map) {
        Key key = new Key(map.path(), map.inode());
        try {
            if (!modified.containsKey(key)) {
                modified.put(key, Files.getLastModifiedTime(Path.of(map.path())));
            }
        } catch (IOException | InvalidPathException e) {
            // It is gone, or in a container: analysis has its inode to go by.
        }
    }

    /** Adds {@link Feature#FILE_STATES} if there is anything to say. */
    void addTo(Map<Integer, byte[]> sections) {
        if (!modified.isEmpty()) {
            Encoder out = new Encoder().u32(modified.size());
            modified.forEach(
                    (key, time) -> out.string(key.path()).u64(key.inode()).u64(time.to(TimeUnit.NANOSECONDS)));
            sections.put(Feature.FILE_STATES, out.toArray());
        }
    }
}
