package dev.pugmark.linux.keep;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.pugmark.base.bytes.CacheFolder;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.bytes.MappedPaths;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.symbols.Kallsyms;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.machine.identity.KernelIdentity;
import dev.pugmark.machine.image.BuildIdCache;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Puts copies in the cache, and remembers what could not be kept. Kallsyms may be kept on a second thread. */
final class Copies {
    private static final int CHUNK = 1 << 22;

    private final @Nullable CacheFolder cache;
    private final Map<String, String> missed = new TreeMap<>();
    private volatile @Nullable String failure;

    /** {@code cache} is null if nothing is to be kept. */
    Copies(@Nullable CacheFolder cache) {
        this.cache = cache;
    }

    /** False if the file turns out to have been overwritten meanwhile. */
    boolean keep(String name, @Nullable BuildId id, MappedFile file) {
        if (cache == null || failure != null) {
            return true;
        } else if (file.size() > cache.limit()) {
            miss(name, "is larger than the cache; raise PUGMARK_CACHE_MB");
            return true;
        }
        Path target = BuildIdCache.binary(cache.path(), id, file.hash());
        try {
            return isCopyOf(cache.open(target), file)
                    || cache.store(target, out -> write(file, out), made -> isCopyOf(MappedFile.open(made), file));
        } catch (IOException e) {
            // The kernel answers EFAULT when the source has shrunk under its mapping.
            boolean hasShrunk = MappedPaths.hasShrunk(file.name()) || "Bad address".equals(e.getMessage());
            if (!hasShrunk) {
                fail(e);
            }
            return !hasShrunk;
        }
    }

    void miss(String name, String why) {
        if (cache != null) {
            missed.put(name, name + ", which " + why);
        }
    }

    /**
     * Reading kallsyms is slow, so it is done once for each boot and set of modules.
     *
     * @return the kernel's {@link KernelIdentity#landmarks}; none if it is not kept
     */
    long[] keepKallsyms(RunningKernel kernel) {
        BuildId id = kernel.id();
        if (cache == null || id == null || kernel.textAddress() == 0 || failure != null) {
            return new long[0];
        }
        StringBuilder state = new StringBuilder(KernelFiles.text("/proc/sys/kernel/random/boot_id"));
        for (RunningKernel.Module module : kernel.modules()) {
            state.append('\n').append(module.name()).append(' ').append(Long.toHexString(module.address()));
        }
        state.append("\nlandmarks");
        Path copy = BuildIdCache.kallsyms(cache.path(), id, kernel.textAddress());
        Path stamp = Path.of(copy + ".boot");
        String known = cache.open(copy) != null && cache.open(stamp) != null ? KernelFiles.text(stamp) : "";
        if (known.startsWith(state + " ")) {
            String[] words = known.substring(state.length() + 1).split(" ", -1);
            long[] landmarks = new long[words.length];
            for (int i = 0; i < words.length; i++) {
                landmarks[i] = Long.parseLong(words[i]);
            }
            return landmarks;
        }
        try {
            if (cache.store(copy, Copies::writeKallsyms, made -> made.toFile().length() > 0)) {
                long[] landmarks =
                        KernelIdentity.landmarks(new Kallsyms(MappedFile.open(copy)).table(), kernel.referenceSymbol());
                for (long distance : landmarks) {
                    state.append(' ').append(distance);
                }
                cache.store(stamp, out -> out.write(UTF_8.encode(state.toString())), _ -> true);
                return landmarks;
            }
        } catch (IOException e) {
            fail(e);
        }
        return new long[0];
    }

    void trim() {
        try {
            if (cache != null) {
                cache.trim();
            }
        } catch (IOException e) {
            fail(e);
        }
    }

    List<String> remarks() {
        if (failure != null) {
            return List.of(failure);
        }
        return missed.isEmpty()
                ? List.of()
                : List.of("no copy was kept of " + missed.size()
                        + (missed.size() == 1 ? " binary: " : " binaries, such as ")
                        + missed.values().iterator().next());
    }

    private static boolean isCopyOf(@Nullable MappedFile copy, MappedFile original) {
        return copy != null && copy.hash() == original.hash();
    }

    private static void write(MappedFile file, FileChannel out) throws IOException {
        for (long at = 0; at < file.size(); at += CHUNK) {
            ByteBuffer chunk = file.slice(at, Math.min(CHUNK, file.size() - at), ByteOrder.nativeOrder())
                    .asBuffer();
            while (chunk.hasRemaining()) {
                out.write(chunk);
            }
            file.release(at, chunk.limit());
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
