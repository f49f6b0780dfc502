package dev.pugmark.machine.image;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Compression;
import dev.pugmark.base.bytes.FileStamp;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.binary.jit.PerfMap;
import dev.pugmark.machine.identity.RecordingTimes;
import dev.pugmark.machine.identity.ThisMachine;
import dev.pugmark.recording.archive.Role;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.perfdata.Features;
import dev.pugmark.recording.perfdata.PerfData;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds the map and the jitdumps of one process. Their names hold only a process id, which is reused, and anyone can
 * write to /tmp, so a file that the recorder did not keep must show that it is this process's.
 *
 * @param since when the process first mapped generated code; 0 if that was before the recording
 */
record RuntimeFiles(PerfData data, Places places, Stores stores, int pid, long since) {
    /** A runtime may begin its file a moment before it maps any code. */
    private static final long HEAD_START = 1_000_000_000;

    /** The copy kept in the recording, else one that the user gave, else this machine's if the recording is too. */
    @Nullable
    MappedFile find(String path, Search search) {
        Bytes kept = data.header().keptFiles().get(path);
        if (kept != null && kept.length() > 0) {
            return unpacked(kept, search);
        }
        return stores.file(Role.JIT, path, () -> findOutside(path, kept != null, search));
    }

    /** What the recorder saw of a map's growth; empty if it is not known. */
    Bytes arrivalsOf(String path) {
        return data.header().keptFiles().getOrDefault(path + PerfMap.ARRIVALS, Bytes.EMPTY);
    }

    private static @Nullable MappedFile unpacked(Bytes kept, Search search) {
        try {
            return Compression.detect(kept.toArray(0, Math.min(kept.length(), Compression.MAGIC_LENGTH))) == null
                    ? MappedFile.of(kept)
                    : MappedFile.unpacking(kept);
        } catch (PugmarkException e) {
            search.reject(e.getMessage());
            return null;
        }
    }

    private @Nullable MappedFile findOutside(String path, boolean wasRefused, Search search) {
        for (String place : places.underSymfs(path)) {
            MappedFile given = open(search.file(place), search);
            if (given != null) {
                return given;
            }
        }
        Features features = data.header().features();
        if (wasRefused) {
            search.reject("this code was made at run time, and " + path
                    + " was left by an earlier process with its id, or is another user's");
        } else if (!ThisMachine.isNamedIn(features) && features.has(Feature.OSRELEASE)) {
            search.reject(
                    "this code was made at run time on another machine; copy its " + path + " into the --symfs folder");
        } else {
            return findPresent(path, search);
        }
        return null;
    }

    private @Nullable MappedFile findPresent(String path, Search search) {
        RecordingTimes times = new RecordingTimes(data);
        long started = ThisMachine.startOf(pid);
        boolean stillRuns = started != 0 && !times.isAfter(started, since);
        String inside = "/proc/" + pid + "/root"
                + (path.equals(GeneratedCode.mapPath(pid)) ? GeneratedCode.mapPath(ThisMachine.ownIdOf(pid)) : path);
        for (String place : stillRuns ? List.of(inside, path) : List.of(path)) {
            Path found = search.file(place);
            FileStamp file = found == null ? null : FileStamp.of(place);
            String objection = file == null ? null : objection(place, file, times, stillRuns ? started : 0);
            if (objection != null) {
                search.reject("this code was made at run time, and " + place + " " + objection + " (--symfs "
                        + Places.folder(place) + " uses it all the same)");
                return null;
            } else if (found != null) {
                return open(found, search);
            }
        }
        return null;
    }

    /** {@code started} is when the process began, if it still runs. */
    private @Nullable String objection(String path, FileStamp file, RecordingTimes times, long started) {
        if (!mayBeOwnedBy(file.owner(), started != 0)) {
            return "is another user's";
        } else if (!ThisMachine.isNamedIn(data.header().features())) {
            return null;
        } else if (file.modified() + HEAD_START < started
                || (since != 0 && !times.isAfter(file.modified() + HEAD_START, since))) {
            return "was left by an earlier process with its id";
        } else if (!times.isAfterEnd(file.modified())) {
            return null;
        }
        // A runtime that goes on adds lines, but a JVM writes its map anew, without the code that it has freed.
        boolean hasOnlyGrown =
                started != 0 && !times.isAfterEnd(birthOf(path)) && !ThisMachine.hasMapped(pid, "/libjvm.so");
        return hasOnlyGrown ? null : "was written after the recording";
    }

    private boolean mayBeOwnedBy(int owner, boolean stillRuns) {
        Path recording = data.input().path();
        return owner == 0
                || isOwnerOf("/proc/self", owner)
                || (stillRuns && isOwnerOf("/proc/" + pid, owner))
                || (recording != null && isOwnerOf(recording.toString(), owner));
    }

    private static boolean isOwnerOf(String path, int owner) {
        FileStamp file = FileStamp.of(path);
        return file != null && file.owner() == owner;
    }

    private static long birthOf(String path) {
        try {
            return FileStamp.nanos(Files.readAttributes(Path.of(path), BasicFileAttributes.class)
                    .creationTime());
        } catch (IOException e) {
            return FileStamp.now();
        }
    }

    private static @Nullable MappedFile open(@Nullable Path file, Search search) {
        try {
            return file == null ? null : MappedFile.open(file);
        } catch (PugmarkException e) {
            search.reject(e.getMessage());
            return null;
        }
    }
}
