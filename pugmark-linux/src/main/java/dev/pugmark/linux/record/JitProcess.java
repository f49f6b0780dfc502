package dev.pugmark.linux.record;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.bytes.FileStamp;
import dev.pugmark.binary.jit.PerfMap;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.hotspot.HotSpot;
import dev.pugmark.linux.keep.Handle;
import dev.pugmark.machine.identity.ThisMachine;
import dev.pugmark.machine.image.GeneratedCode;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A process that makes code at run time, and the files in which it names that code. */
final class JitProcess {
    final int pid;

    /** Its id as it sees it, which differs in a container. */
    private final int ownPid;

    private final long started;
    private final int user;
    private final Handle tmp;
    private GrowingMap map = new GrowingMap();
    private final Map<String, Handle> dumps = new LinkedHashMap<>();
    private final MapSnapshots snapshots = new MapSnapshots();
    private final CausedFiles caused;
    /** The files that we caused and have stored, as they were then. */
    private final Map<String, FileStamp> stored = new HashMap<>();

    private boolean hasRefusedMap;
    private @Nullable IOException mapFailure;

    /** {@code recordingStart} stands in for the start of a process that has ended already. */
    JitProcess(int pid, long recordingStart, RecordOptions options) {
        this.pid = pid;
        ownPid = ThisMachine.ownIdOf(pid);
        long start = ThisMachine.startOf(pid);
        started = start == 0 ? recordingStart : start;
        String users = KernelFiles.field(KernelFiles.text("/proc/" + (start == 0 ? "self" : pid) + "/status"), "Uid");
        user = users.isEmpty() ? 0 : Integer.parseUnsignedInt(users.substring(users.lastIndexOf('\t') + 1));
        tmp = new Handle(pid, "/tmp/");
        caused = new CausedFiles(pid, ownPid, options);
    }

    void mapped(String path) {
        caused.mapped(path);
        if (GeneratedCode.isJitDump(path)) {
            dumps.computeIfAbsent(path, _ -> new Handle(pid, path.substring(0, path.lastIndexOf('/') + 1)));
        }
    }

    void removeLogs() {
        caused.removeLogs();
    }

    boolean isAlive() {
        return Files.exists(Path.of("/proc/" + pid));
    }

    /** If it is a running JVM, has it write its map. Returns why that failed, or null. Any thread may call it. */
    @Nullable
    String askForMap() {
        String failure = new JvmAttach(pid, ownPid).writeCodeMap();
        String path = tmp.resolve(nameOf(GeneratedCode.mapPath(ownPid)));
        FileStamp file = failure == null && HotSpot.runsIn(pid) ? stampOf(path) : null;
        if (file != null && isOwn(file) && file.size() < KeptCode.MOST_BYTES) {
            snapshots.add(KernelFiles.text(path));
        }
        return failure;
    }

    /** See {@link GrowingMap#look}. Returns how many bytes were new. */
    long lookAtMap(@Nullable RecordClock clock, long room) {
        String path = tmp.resolve(nameOf(GeneratedCode.mapPath(ownPid)));
        int before = map.size();
        try {
            FileStamp file = mapFailure != null ? null : stampOf(path);
            if (file != null && !isOwn(file)) {
                hasRefusedMap = true;
                if (mayOwn(file)) {
                    map.skip(path, file);
                }
            } else {
                map.look(path, file, clock, room);
            }
        } catch (IOException e) {
            mapFailure = e;
        }
        if (before == 0 && map.size() > 0) {
            caused.sawMap(new String(map.text(), ISO_8859_1));
        }
        return (long) map.size() - before;
    }

    /** Adds its map and jitdumps by their paths, with no bytes for a file that is not its own. */
    void keepFiles(KeptCode kept) {
        caused.removeLastLogs();
        try {
            keepMap(kept);
        } catch (IOException e) {
            kept.remark(notKept(GeneratedCode.mapPath(pid), e));
        }
        for (Map.Entry<String, Handle> dump : dumps.entrySet()) {
            try {
                keepDump(dump.getKey(), dump.getValue(), kept);
            } catch (IOException e) {
                kept.remark(notKept(dump.getKey(), e));
            }
        }
    }

    private void keepMap(KeptCode kept) throws IOException {
        String mapPath = GeneratedCode.mapPath(pid);
        byte[] text = map.text();
        if (mapFailure != null) {
            throw mapFailure;
        } else if (snapshots.showFreedCode()) {
            kept.put(mapPath, snapshots.lasting());
            kept.remark("the JVM " + pid + " freed code while it was recorded, so its map names only the code that"
                    + " was there both at the start and at the end");
        } else if (text.length > 0 || hasRefusedMap) {
            kept.add(mapPath, new ByteArrayInputStream(text), text.length);
            kept.put(mapPath + PerfMap.ARRIVALS, map.arrivals());
        }
        String lines = new String(text, ISO_8859_1);
        caused.noteRisks(lines);
        if (caused.causedMap(lines)) {
            noteStored(tmp.resolve(nameOf(GeneratedCode.mapPath(ownPid))));
        }
    }

    private void keepDump(String name, Handle folder, KeptCode kept) throws IOException {
        String path = folder.resolve(nameOf(name));
        FileStamp file = stampOf(path);
        if (file == null || file.size() == 0) {
            return;
        }
        try (InputStream in = Files.newInputStream(Path.of(path), NOFOLLOW_LINKS)) {
            kept.add(name, in, isOwn(file) ? file.size() : 0);
        }
        if (caused.isCausedBy(RuntimeSwitch.DOTNET, "")) {
            noteStored(path);
            noteStored(folder.resolve("perfinfo-" + ownPid + ".map")); // Before version 8 it writes this too.
        }
    }

    private void noteStored(String path) {
        FileStamp file = stampOf(path);
        if (file != null && isOwn(file)) {
            stored.put(path, file);
        }
    }

    /** Call it once no sample of the process is left to unwind. */
    void removeStoredFiles(boolean hasEnded) {
        stored.forEach((path, was) -> {
            FileStamp now = stampOf(path);
            // If it has changed since the process ended, a later one with the same id is writing it.
            if (now != null && now.isSameInode(was) && (!hasEnded || now.modified() == was.modified())) {
                CausedFiles.remove(path);
            }
        });
    }

    /** Frees the text of the map, once that has been kept. */
    void forgetMap() {
        map = new GrowingMap();
    }

    int mapSize() {
        return map.size();
    }

    /** Lets go of its container's folders. */
    void release() {
        tmp.close();
        dumps.values().forEach(Handle::close);
    }

    private boolean isOwn(FileStamp file) {
        return file.modified() >= started && mayOwn(file);
    }

    private boolean mayOwn(FileStamp file) {
        if (file.owner() == user || file.owner() == 0) {
            return true;
        }
        // It may have changed its user since it was first seen.
        FileStamp process = FileStamp.of("/proc/" + pid);
        return process != null && process.owner() == file.owner();
    }

    /** Anyone can put a link or a FIFO under such a name in /tmp. */
    private static @Nullable FileStamp stampOf(String path) {
        try {
            return Files.isRegularFile(Path.of(path), NOFOLLOW_LINKS) ? FileStamp.of(path) : null;
        } catch (InvalidPathException e) {
            return null;
        }
    }

    private static String nameOf(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    private static String notKept(String path, IOException failure) {
        return path + " is not kept in the recording (" + Failures.reason(failure)
                + "), so leave it in place for as long as its names are needed";
    }
}
