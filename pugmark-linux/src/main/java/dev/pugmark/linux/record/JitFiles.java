package dev.pugmark.linux.record;

import dev.pugmark.base.bytes.FileStamp;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.hotspot.HotSpot;
import dev.pugmark.machine.image.GeneratedCode;
import dev.pugmark.recording.records.MmapRecord;
import dev.pugmark.recording.records.RecordType;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the maps and jitdumps of the recorded processes in the recording, removes those that we caused, and asks running
 * JVMs for theirs.
 */
final class JitFiles implements RecorderExtension {
    /** A map that has just grown is looked at more often for this long, as its lines are dated by the looks. */
    private static final long WATCH_NANOS = 2_000_000_000L;
    /** The unwinder reads the files too, and lags by far less than this. */
    private static final long LINGER_NANOS = 10_000_000_000L;

    private record Ended(JitProcess process, long nanos, CompletableFuture<Void> keeping) {}

    private final RecordOptions options;
    private final Map<Integer, JitProcess> running = new TreeMap<>();
    private final ArrayDeque<Ended> ended = new ArrayDeque<>();
    private final long recordingStart = FileStamp.now();
    /** What the maps that are being followed may still take of the heap. */
    private final AtomicLong room = new AtomicLong(KeptCode.MOST_BYTES);
    /** Reading and compressing a large file would hold up the rings. */
    private final ExecutorService keeper = Executors.newSingleThreadExecutor(
            Thread.ofPlatform().daemon().name("pugmark-jit-files").factory());

    private KeptCode kept = new KeptCode();
    private long watchUntil = System.nanoTime();
    private boolean isStored;
    private @Nullable CompletableFuture<Void> firstMaps;

    JitFiles(RecordOptions options) {
        this.options = options;
    }

    @Override
    public void mapped(MmapRecord mmap) {
        if (GeneratedCode.isJitDump(mmap.path())
                || GeneratedCode.isAnonymous(mmap.path())
                || mmap.mayBeGenerated()
                || CausedFiles.isOfRuntime(mmap.path(), options)) {
            process(mmap.pid()).mapped(mmap.path());
        }
    }

    /** A process may end before its mappings were seen, as when they are lost or the timer took no sample of it. */
    @Override
    public void saw(ByteBuffer records, int at) {
        if (records.getInt(at) == RecordType.EXIT && !options.runtimeSwitches.isEmpty()) {
            int pid = records.getInt(at + 8);
            if (pid == records.getInt(at + 16)
                    && Files.exists(Path.of(GeneratedCode.mapPath(pid)), LinkOption.NOFOLLOW_LINKS)
                    && ended.stream().noneMatch(each -> each.process.pid == pid)) {
                process(pid);
            }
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
        isStored = false;
        for (JitProcess process : List.copyOf(running.values())) {
            boolean isAlive = process.isAlive();
            look(process, clock);
            if (!isAlive) {
                running.remove(process.pid);
                look(process, null);
                ended.add(new Ended(process, System.nanoTime(), keepLater(process)));
            }
        }
        while (!ended.isEmpty()
                && System.nanoTime() - ended.getFirst().nanos > LINGER_NANOS
                && ended.getFirst().keeping.isDone()) {
            Ended oldest = ended.removeFirst();
            oldest.keeping.join();
            oldest.process.removeStoredFiles(true);
            oldest.process.release();
        }
        // A short-lived Node.js must be seen while it runs, or the folder of its log is not known.
        return System.nanoTime() - watchUntil < 0 || options.runtimeSwitches.contains(RuntimeSwitch.NODE);
    }

    @Override
    public @Nullable ByteBuffer afterDrain(boolean isLast) {
        running.values().forEach(JitProcess::removeLogs);
        return null;
    }

    @Override
    public void finishing(Map<String, byte[]> files, @Nullable Path output, Consumer<String> remarks) {
        if (firstMaps != null) {
            firstMaps.join();
        }
        ended.forEach(each -> each.keeping.join());
        for (JitProcess process : running.values()) {
            look(process, null);
            // With -a, the JVMs are not the user's own choice, so none is disturbed.
            String failure = options.scope.isCpuWide() ? null : askForMap(process);
            if (failure != null) {
                remarks.accept("the JVM " + process.pid + " did not write a map of its code: " + failure);
            }
            look(process, null);
            process.keepFiles(kept);
        }
        // A stream has no place for them that perf would pass over.
        if (output != null) {
            kept.giveTo(files, remarks);
            isStored = true;
        }
        kept = new KeptCode();
    }

    @Override
    public void close() {
        keeper.close();
        for (Ended each : ended) {
            letGo(each.process, true);
        }
        running.values().forEach(process -> letGo(process, false));
    }

    /** A recording that broke off holds no files, and needs them where they are. */
    private void letGo(JitProcess process, boolean hasEnded) {
        if (isStored) {
            process.removeStoredFiles(hasEnded);
        }
        process.release();
    }

    /** A JVM whose memory is read needs no map, and is left alone. */
    private @Nullable String askForMap(JitProcess process) {
        boolean isRead = options.callGraph.mode() == CallGraph.Mode.AUTO && HotSpot.whyUnreadable(process.pid) == null;
        return isRead ? null : process.askForMap();
    }

    private void look(JitProcess process, @Nullable RecordClock clock) {
        long added = process.lookAtMap(clock, room.get());
        room.addAndGet(-added);
        watchUntil = added > 0 ? System.nanoTime() + WATCH_NANOS : watchUntil;
    }

    private CompletableFuture<Void> keepLater(JitProcess process) {
        KeptCode target = kept;
        return CompletableFuture.runAsync(
                () -> {
                    process.keepFiles(target);
                    room.addAndGet(process.mapSize());
                    process.forgetMap();
                },
                keeper);
    }

    private JitProcess process(int pid) {
        return running.computeIfAbsent(pid, _ -> new JitProcess(pid, recordingStart, options));
    }
}
