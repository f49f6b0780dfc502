package dev.pugmark.linux.keep;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.pugmark.bytes.CacheFolder;
import dev.pugmark.bytes.Failures;
import dev.pugmark.bytes.MappedFile;
import dev.pugmark.bytes.MappedPaths;
import dev.pugmark.elf.ElfFile;
import dev.pugmark.image.BuildIdCache;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.model.BuildId;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;

/**
 * Notes the build id of each binary as it is mapped, and copies it to the cache on a thread of its own. A binary is
 * opened as soon as it is known, ahead of any copying, so that it survives being replaced or deleted.
 */
public final class Keeper implements AutoCloseable {
    private static final MappedBinary END = new MappedBinary(0, 0, 0, "", null, 0);
    private static final int CHUNK = 1 << 24;
    private static final String OVERWRITTEN = ", which was overwritten while it was being copied";

    private record Copy(String name, BuildId id, MappedFile file) {}

    private final @Nullable CacheFolder cache;
    private final BlockingQueue<MappedBinary> mapped = new LinkedBlockingQueue<>();
    private final Deque<Copy> copies = new ArrayDeque<>();
    private final Map<String, Set<String>> idsByPath = new ConcurrentHashMap<>();
    private final Set<String> kept = new HashSet<>();
    private final Map<String, String> missed = new TreeMap<>();
    private final Thread thread;
    private @Nullable String failure;

    /**
     * Starts the thread.
     *
     * @param cache null to note build ids only
     * @param kernel null if the kernel is not sampled
     */
    public Keeper(@Nullable CacheFolder cache, @Nullable RunningKernel kernel, @Nullable Vdso vdso) {
        this.cache = cache;
        if (vdso != null && cache != null) {
            copies.add(new Copy(Vdso.NAME, vdso.id(), MappedFile.of(vdso.image())));
        }
        thread = Thread.ofPlatform().name("pugmark-keep").daemon().start(() -> run(kernel));
    }

    public void add(MappedBinary binary) {
        mapped.add(binary);
    }

    /** The paths that had one build id throughout, as far as is known yet. */
    public Map<String, BuildId> buildIds() {
        Map<String, BuildId> ids = new TreeMap<>();
        for (Map.Entry<String, Set<String>> path : idsByPath.entrySet()) {
            if (path.getValue().size() == 1) {
                ids.put(path.getKey(), new BuildId(path.getValue().iterator().next()));
            }
        }
        return ids;
    }

    /** What could not be kept. Call it after {@link #close}. */
    public List<String> remarks() {
        if (failure != null) {
            return List.of(failure);
        }
        return missed.isEmpty()
                ? List.of()
                : List.of("no copy was kept of " + missed.size()
                        + (missed.size() == 1 ? " binary: " : " binaries, such as ")
                        + missed.values().iterator().next());
    }

    /** Waits for the copies. */
    @Override
    public void close() {
        mapped.add(END);
        try {
            thread.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void run(@Nullable RunningKernel kernel) {
        try {
            boolean kernelDue = kernel != null;
            for (boolean ending = false; !ending || !copies.isEmpty() || kernelDue; ) {
                MappedBinary next = copies.isEmpty() && !kernelDue ? mapped.take() : mapped.poll();
                if (next != null) {
                    ending |= next.path().isEmpty();
                    open(next);
                } else if (!copies.isEmpty()) {
                    copy(copies.remove());
                } else if (kernel != null) {
                    kernelDue = false;
                    keepKallsyms(kernel);
                }
            }
            if (cache != null) {
                cache.trim();
            }
        } catch (IOException e) {
            fail(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void open(MappedBinary binary) {
        BuildId id = binary.id();
        if (binary.path().isEmpty() || (id != null && isKept(binary.path(), id))) {
            return;
        }
        ElfFile file = binary.open();
        BuildId whole = file == null ? null : file.buildId();
        if (file == null || whole == null) {
            if (id != null) {
                missed.put(id.hex(), binary.path() + ", which was gone or unreadable by then");
            }
            return;
        }
        BuildId recorded = id != null
                ? id
                : new BuildId(whole.hex().substring(0, Math.min(40, whole.hex().length())));
        if (!isKept(binary.path(), recorded)) {
            kept.add(recorded.hex());
            missed.remove(recorded.hex());
            copies.add(new Copy(binary.path(), recorded, file.file()));
        }
    }

    /** Notes the id, and says whether there is no copy to make. */
    private boolean isKept(String path, BuildId id) {
        idsByPath.computeIfAbsent(path, _ -> ConcurrentHashMap.newKeySet()).add(id.hex());
        return cache == null || kept.contains(id.hex()) || cache.touch(BuildIdCache.binary(cache.path(), id));
    }

    private void copy(Copy copy) {
        if (cache == null || failure != null) {
            return;
        }
        Path target = BuildIdCache.binary(cache.path(), copy.id());
        try {
            if (copy.file().size() > cache.limit()) {
                missed.put(copy.id().hex(), copy.name() + ", which is larger than the cache; raise PUGMARK_CACHE_MB");
            } else if (!cache.touch(target)
                    && !cache.store(target, out -> write(copy.file(), out), made -> hasId(made, copy.id()))) {
                missed.put(copy.id().hex(), copy.name() + OVERWRITTEN);
            }
        } catch (IOException e) {
            // The kernel answers EFAULT when the source has shrunk under its mapping.
            if (MappedPaths.hasShrunk(copy.file().name()) || "Bad address".equals(e.getMessage())) {
                missed.put(copy.id().hex(), copy.name() + OVERWRITTEN);
            } else {
                fail(e);
            }
        }
    }

    private static void write(MappedFile file, FileChannel out) throws IOException {
        for (long at = 0; at < file.size(); at += CHUNK) {
            ByteBuffer chunk = file.slice(at, Math.min(CHUNK, file.size() - at), ByteOrder.nativeOrder())
                    .asBuffer();
            while (chunk.hasRemaining()) {
                out.write(chunk);
            }
        }
    }

    private static boolean hasId(Path file, BuildId id) {
        return new MappedBinary(0, 0, 0, file.toAbsolutePath().toString(), id, 0).open() != null;
    }

    /** Reading kallsyms is slow, so it is done once for each boot and set of modules. */
    private void keepKallsyms(RunningKernel kernel) {
        BuildId id = kernel.id();
        if (cache == null || id == null || kernel.textAddress() == 0 || failure != null) {
            return;
        }
        StringBuilder state = new StringBuilder(KernelFiles.text("/proc/sys/kernel/random/boot_id"));
        for (RunningKernel.Module module : kernel.modules()) {
            state.append('\n').append(module.name()).append(' ').append(Long.toHexString(module.address()));
        }
        Path copy = BuildIdCache.kallsyms(cache.path(), id, kernel.textAddress());
        Path stamp = Path.of(copy + ".boot");
        if (cache.touch(copy) && cache.touch(stamp) && KernelFiles.text(stamp).contentEquals(state)) {
            return;
        }
        try {
            if (cache.store(copy, Keeper::writeKallsyms, made -> made.toFile().length() > 0)) {
                cache.store(stamp, out -> out.write(UTF_8.encode(state.toString())), _ -> true);
            }
        } catch (IOException e) {
            fail(e);
        }
    }

    /** Not {@code transferTo}, which believes the file's size of zero. */
    private static void writeKallsyms(FileChannel out) throws IOException {
        try (FileChannel in = FileChannel.open(Path.of("/proc/kallsyms"))) {
            ByteBuffer chunk = ByteBuffer.allocateDirect(1 << 16);
            while (in.read(chunk) > 0 || chunk.position() > 0) {
                out.write(chunk.flip());
                chunk.compact();
            }
        }
    }

    private void fail(IOException cause) {
        failure =
                "cannot keep copies of the binaries in " + requireNonNull(cache).path() + ": " + Failures.reason(cause)
                        + "; set PUGMARK_CACHE to another folder, or use -N";
    }
}
