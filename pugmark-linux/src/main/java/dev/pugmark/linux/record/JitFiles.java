package dev.pugmark.linux.record;

import dev.pugmark.base.bytes.FileStamp;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.hotspot.HotSpot;
import dev.pugmark.machine.image.GeneratedCode;
import dev.pugmark.recording.records.MmapRecord;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps the maps and jitdumps of the recorded processes in the recording, and asks running JVMs for theirs. */
final class JitFiles implements RecorderExtension {
    /** The section passes through the heap several times on its way to the file. */
    static final long MOST_BYTES = 24 << 20;

    /** A map that has just grown is looked at more often for this long, as its lines are dated by the looks. */
    private static final long WATCH_NANOS = 2_000_000_000L;

    private final RecordOptions options;
    private final Map<Integer, JitProcess> running = new TreeMap<>();
    private final Map<String, byte[]> ofEnded = new TreeMap<>();
    private final List<String> remarksOfEnded = new ArrayList<>();
    private final long recordingStart = FileStamp.now();
    private long room = MOST_BYTES;
    private long watchUntil = System.nanoTime();
    private @Nullable CompletableFuture<Void> firstMaps;

    JitFiles(RecordOptions options) {
        this.options = options;
    }

    @Override
    public void mapped(MmapRecord mmap) {
        if (GeneratedCode.isJitDump(mmap.path())) {
            process(mmap.pid()).addDump(mmap.path());
        } else if (GeneratedCode.isAnonymous(mmap.path())) {
            process(mmap.pid());
        }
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
                () -> attached.forEach(this::askForMap),
                task -> Thread.ofPlatform().daemon().name("pugmark-attach").start(task));
    }

    @Override
    public boolean beforeDrain(RecordClock clock) {
        for (JitProcess process : List.copyOf(running.values())) {
            if (process.isAlive()) {
                look(process, clock);
            } else {
                running.remove(process.pid);
                look(process, clock);
                keep(process, ofEnded, remarksOfEnded::add);
                process.release();
            }
        }
        return System.nanoTime() - watchUntil < 0;
    }

    @Override
    public void finishing(Map<String, byte[]> files, @Nullable Path output, Consumer<String> remarks) {
        if (firstMaps != null) {
            firstMaps.join();
        }
        Map<String, byte[]> kept = new TreeMap<>(ofEnded);
        for (JitProcess process : running.values()) {
            look(process, null);
            // With -a, the JVMs are not the user's own choice, so none is disturbed.
            String failure = options.scope.isCpuWide() ? null : askForMap(process);
            if (failure != null) {
                remarks.accept("the JVM " + process.pid + " did not write a map of its code: " + failure);
            }
            keep(process, kept, remarksOfEnded::add);
        }
        // A stream has no place for them that perf would pass over.
        if (output != null) {
            files.putAll(kept);
            remarksOfEnded.forEach(remarks);
        }
        room = MOST_BYTES;
        running.values().forEach(process -> room -= process.mapSize());
        ofEnded.clear();
        remarksOfEnded.clear();
    }

    @Override
    public void close() {
        running.values().forEach(JitProcess::release);
    }

    /** A JVM whose memory is read needs no map, and is left alone. */
    private @Nullable String askForMap(JitProcess process) {
        boolean isRead = options.callGraph.mode() == CallGraph.Mode.AUTO && HotSpot.whyUnreadable(process.pid) == null;
        return isRead ? null : process.askForMap();
    }

    private void look(JitProcess process, @Nullable RecordClock clock) {
        long added = process.lookAtMap(clock, room);
        room -= added;
        watchUntil = added > 0 ? System.nanoTime() + WATCH_NANOS : watchUntil;
    }

    private void keep(JitProcess process, Map<String, byte[]> files, Consumer<String> remarks) {
        look(process, null);
        long left = room;
        for (Map.Entry<String, byte[]> file : files.entrySet()) {
            left -= GeneratedCode.isJitDump(file.getKey()) ? file.getValue().length : 0;
        }
        process.keepFiles(files, left, remarks);
    }

    private JitProcess process(int pid) {
        return running.computeIfAbsent(pid, _ -> new JitProcess(pid, recordingStart));
    }
}
