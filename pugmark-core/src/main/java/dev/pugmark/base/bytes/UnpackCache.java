package dev.pugmark.base.bytes;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps large unpacked debug sections, and other results of a long reading, in the user's cache. Inflating libjvm's
 * takes over a second, and libc's is a quarter of a small report. An entry is named by checksums of the bytes that it was
 * made from, so it cannot be another file's.
 */
public final class UnpackCache {
    /** Gives the unpacked bytes. */
    public interface Source {
        InputStream open() throws IOException;
    }

    private UnpackCache() {}

    /** The first {@code size} bytes of the source. Where the cache cannot take them, they go to a temporary file. */
    public static Bytes unpack(Bytes packed, long size, String origin, Source source) throws IOException {
        CacheFolder cache = CacheFolder.usual();
        Path entry = cache.path().resolve(nameOf(packed, size));
        if (size <= cache.limit() / 2) {
            MappedFile kept = cache.open(entry);
            if (kept == null && store(cache, entry, size, source)) {
                kept = cache.open(entry);
            }
            if (kept != null && kept.size() == size) {
                return Bytes.of(kept.slice(0, size, packed.order()).asBuffer(), packed.order(), origin, 0);
            }
        }
        try (InputStream in = source.open()) {
            return MappedFile.spool(in, origin, size).requireWhole().slice(0, size, packed.order());
        }
    }

    /**
     * What {@code maker} gives for a file, in little-endian order; null if the file is too large for the cache.
     *
     * @param form tells apart what different makers give
     */
    public static @Nullable Bytes derive(MappedFile file, int form, Supplier<byte[]> maker) {
        CacheFolder cache = CacheFolder.usual();
        HexFormat hex = HexFormat.of();
        Path entry = cache.path()
                .resolve(hex.toHexDigits(file.hash()) + "-" + hex.toHexDigits(file.size()) + hex.toHexDigits(form)
                        + ".unpacked");
        MappedFile kept = cache.open(entry);
        if (kept == null && file.size() <= cache.limit() / 2) {
            byte[] made = maker.get();
            store(cache, entry, made.length, () -> new ByteArrayInputStream(made));
            return Bytes.copyOf(made, ByteOrder.LITTLE_ENDIAN, file.name());
        }
        return kept == null
                ? null
                : Bytes.of(
                        kept.slice(0, kept.size(), ByteOrder.LITTLE_ENDIAN).asBuffer(),
                        ByteOrder.LITTLE_ENDIAN,
                        file.name(),
                        0);
    }

    private static boolean store(CacheFolder cache, Path entry, long size, Source source) {
        try (InputStream in = source.open()) {
            boolean stored = cache.store(
                    entry,
                    out -> copy(in, size, out),
                    written -> written.toFile().length() == size);
            cache.trim();
            return stored;
        } catch (IOException e) {
            return false; // Damage is reported by the second try.
        }
    }

    private static void copy(InputStream in, long size, FileChannel out) throws IOException {
        byte[] block = new byte[1 << 18];
        for (int count; out.position() < size && (count = in.read(block)) >= 0; ) {
            for (ByteBuffer rest = ByteBuffer.wrap(block, 0, count); rest.hasRemaining(); ) {
                out.write(rest);
            }
        }
    }

    private static String nameOf(Bytes packed, long size) {
        ContentHash hash = new ContentHash();
        packed.addTo(hash);
        HexFormat hex = HexFormat.of();
        return hex.toHexDigits(hash.getValue()) + "-" + hex.toHexDigits(size << 32 | packed.length()) + ".unpacked";
    }
}
