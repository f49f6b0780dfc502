package dev.pugmark.linux.record;

import dev.pugmark.bytes.Bytes;
import dev.pugmark.bytes.Failures;
import dev.pugmark.image.GeneratedCode;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.write.RecordSink;
import dev.pugmark.linux.write.RecordedEvent;
import dev.pugmark.records.Misc;
import dev.pugmark.records.MmapRecord;
import dev.pugmark.records.RecordType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps the maps and jitdumps of the recorded processes in the recording, and asks running JVMs for theirs. */
final class JitFiles implements RecorderExtension {
    /** The section passes through the heap several times on its way to the file. */
    private static final long MOST_BYTES = 24 << 20;

    private static final int MMAP2_PROTECTION = 64;

    private final RecordOptions options;
    private final Map<Integer, JitProcess> processes = new ConcurrentHashMap<>();
    private volatile Instant fileStart = Instant.EPOCH;
    private @Nullable CompletableFuture<Void> firstMaps;

    JitFiles(RecordOptions options) {
        this.options = options;
    }

    @Override
    public RecordSink wrap(RecordSink next) {
        fileStart = Instant.now();
        return new Watcher(next);
    }

    /** A JVM that ends while it is recorded can no longer be asked at the end. */
    @Override
    public void started(List<Integer> pids, Consumer<String> remarks) {
        if (!options.scope.isAttached()) {
            return;
        }
        Set<JitProcess> attached = new LinkedHashSet<>();
        for (int id : pids) {
            String leader = KernelFiles.field(KernelFiles.text("/proc/" + id + "/status"), "Tgid");
            attached.add(process(leader.isEmpty() ? id : Integer.parseInt(leader)));
        }
        firstMaps = CompletableFuture.runAsync(
                () -> attached.forEach(JitFiles::takeFirstMap),
                task -> Thread.ofPlatform().daemon().name("pugmark-attach").start(task));
    }

    @Override
    public void finishing(Map<String, byte[]> files, @Nullable Path output, Consumer<String> remarks) {
        if (firstMaps != null) {
            firstMaps.join();
        }

        for (JitProcess process : new TreeMap<>(processes).values()) {
            // With -a, the JVMs are not the user's own choice, so none is disturbed.
            String failure = options.scope.isCpuWide() ? null : process.askForMap();
            if (failure != null) {
                remarks.accept("the JVM " + process.pid + " did not write a map of its code: " + failure);
            }
            // A stream has no place for them that perf would pass over.
            if (output != null) {
                keep(process, GeneratedCode.mapPath(process.pid), files, remarks);
                process.dumps.forEach(dump -> keep(process, dump, files, remarks));
            }
        }
        processes.keySet().removeIf(pid -> !Files.exists(Path.of("/proc/" + pid)));
    }

    private static void takeFirstMap(JitProcess process) {
        try {
            if (process.askForMap() == null) {
                process.rememberMap(MOST_BYTES / 2);
            }
        } catch (IOException e) {
            // It is read again at the end, and a failure is reported then.
        }
    }

    private static void keep(JitProcess process, String path, Map<String, byte[]> files, Consumer<String> remarks) {
        long room = MOST_BYTES;
        for (byte[] content : files.values()) {
            room -= content.length;
        }
        try {
            byte[] content = process.dumps.contains(path) ? process.read(path, room) : process.map(room);
            if (content != null) {
                files.put(path, content);
            }
        } catch (IOException | InvalidPathException e) {
            remarks.accept(path + " is not kept in the recording ("
                    + (e instanceof IOException failure ? Failures.reason(failure) : e.getMessage())
                    + "), so leave it in place for as long as its names are needed");
        }
    }

    private JitProcess process(int pid) {
        return processes.computeIfAbsent(pid, _ -> new JitProcess(pid, fileStart));
    }

    private void notice(MmapRecord mmap) {
        if (mmap.mode() != Misc.USER) {
            return;
        }
        if (GeneratedCode.isJitDump(mmap.path())) {
            process(mmap.pid()).dumps.add(mmap.path());
        } else if (GeneratedCode.isAnonymous(mmap.path())) {
            process(mmap.pid());
        }
    }

    private final class Watcher implements RecordSink {
        private final RecordSink next;

        Watcher(RecordSink next) {
            this.next = next;
        }

        @Override
        public void start(List<RecordedEvent> events, Map<Integer, byte[]> features) {
            next.start(events, features);
        }

        @Override
        public void records(ByteBuffer records) {
            for (int at = records.position(); at < records.limit(); at += records.getChar(at + 6)) {
                if (records.getInt(at) == RecordType.MMAP2
                        && (records.getInt(at + MMAP2_PROTECTION) & MmapRecord.EXECUTE) != 0) {
                    ByteBuffer record = records.slice(at, records.getChar(at + 6));
                    notice(MmapRecord.read(Bytes.of(record, records.order(), "a ring", 0)));
                }
            }
            next.records(records);
        }

        @Override
        public void trace(ByteBuffer recordAndTrace) {
            next.trace(recordAndTrace);
        }

        @Override
        public void endRound() {
            next.endRound();
        }

        @Override
        public void finish(Map<Integer, byte[]> features) {
            next.finish(features);
        }
    }
}
