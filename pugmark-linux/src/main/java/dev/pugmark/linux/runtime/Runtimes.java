package dev.pugmark.linux.runtime;

import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.machine.state.AddressSpace;
import dev.pugmark.machine.state.Mapping;
import dev.pugmark.machine.state.Task;
import dev.pugmark.stack.unwind.ManagedRuntime;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the runtime of each sampled process. For one thread at a time, but for {@link #isBusy}. */
public final class Runtimes implements AutoCloseable {
    private static final long SWEEP_NANOS = 5_000_000_000L;
    private static final long BUSY_NANOS = 1_000_000_000L;

    private static final class Sampled {
        @Nullable
        AddressSpace space;

        @Nullable
        LiveRuntime runtime;

        @Nullable
        RuntimeKind kind;
        /** Where the runtime's code is mapped, which tells it from a later one under the same id; 0 if not seen. */
        long mappedAt;

        long lastSample;
    }

    private final List<RuntimeKind> kinds;
    private final FrameTable frames;
    private final Int2ObjectOpenHashMap<Sampled> processes = new Int2ObjectOpenHashMap<>();
    private long lastSweep = System.nanoTime();
    private volatile long busyUntil = System.nanoTime();

    public Runtimes(List<RuntimeKind> kinds, FrameTable frames) {
        this.kinds = kinds;
        this.frames = frames;
    }

    /** The kind that a running process has loaded; null if none. */
    public static @Nullable RuntimeKind kindIn(int pid, List<RuntimeKind> kinds) {
        String[] lines = KernelFiles.text("/proc/" + pid + "/maps").split("\n", -1);
        for (RuntimeKind kind : kinds) {
            for (String line : lines) {
                if (kind.livesIn(line.substring(line.lastIndexOf('/') + 1))) {
                    return kind;
                }
            }
        }
        return null;
    }

    public FrameTable frames() {
        return frames;
    }

    /** Whether a runtime is being sampled, so that samples should come without delay. */
    public boolean isBusy() {
        return System.nanoTime() - busyUntil < 0;
    }

    /** Gets ready for the process of a thread that runs already. */
    public void prepare(int thread) {
        String leader = KernelFiles.field(KernelFiles.text("/proc/" + thread + "/status"), "Tgid");
        int pid = leader.isEmpty() ? thread : Integer.parseInt(leader);
        RuntimeKind kind = processes.containsKey(pid) ? null : kindIn(pid, kinds);
        if (kind != null) {
            Sampled process = new Sampled();
            process.kind = kind;
            process.runtime = kind.open(pid, frames);
            process.runtime.prepare();
            process.lastSample = System.nanoTime();
            processes.put(pid, process);
            busyUntil = process.lastSample + BUSY_NANOS;
        }
    }

    /** The runtime of a sample's process, ready for that sample. See {@link LiveRuntime#beginSample}. */
    public @Nullable ManagedRuntime forSample(Task task, long notBefore, long notAfter) {
        if (notBefore - lastSweep > SWEEP_NANOS) {
            forgetEnded(notBefore);
        }
        Sampled process = processes.get(task.pid());
        if (process == null) {
            process = new Sampled();
            processes.put(task.pid(), process);
        }
        if (process.space != task.user()) {
            process.space = task.user();
            search(task, process);
        }
        process.lastSample = notAfter;
        if (process.runtime != null) {
            process.runtime.beginSample(notBefore, notAfter);
            busyUntil = notAfter + BUSY_NANOS;
        }
        return process.runtime;
    }

    @Override
    public void close() {
        processes.values().forEach(Runtimes::drop);
    }

    /** The first of the kinds wins, as where a script has loaded a JVM. */
    private void search(Task task, Sampled process) {
        Mapping same = process.mappedAt == 0 ? null : task.user().find(process.mappedAt);
        boolean isStillThere = same != null
                && same.start() == process.mappedAt
                && process.kind != null
                && process.kind.livesIn(same.image().shortName());
        if (!isStillThere && process.mappedAt != 0) {
            drop(process);
        }
        for (RuntimeKind kind : kinds) {
            if (isStillThere && kind.equals(process.kind)) {
                return;
            }
            for (Mapping mapping : task.user().mappings()) {
                if (mapping.executable() && kind.livesIn(mapping.image().shortName())) {
                    if (!kind.equals(process.kind)) {
                        drop(process);
                        process.kind = kind;
                        process.runtime = kind.open(task.pid(), frames);
                    }
                    process.mappedAt = mapping.start();
                    return;
                }
            }
        }
    }

    private void forgetEnded(long now) {
        lastSweep = now;
        processes.int2ObjectEntrySet().removeIf(entry -> {
            Sampled process = entry.getValue();
            boolean isOver = now - process.lastSample > SWEEP_NANOS
                    && (process.runtime == null || !Files.exists(Path.of("/proc/" + entry.getIntKey())));
            if (isOver) {
                drop(process);
            }
            return isOver;
        });
    }

    private static void drop(Sampled process) {
        if (process.runtime != null) {
            process.runtime.close();
        }
        process.runtime = null;
        process.kind = null;
        process.mappedAt = 0;
    }
}
