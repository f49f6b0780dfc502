package dev.pugmark.bytes;

import dev.pugmark.PugmarkException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;

/**
 * Keeps large unpacked debug sections in the user's cache. Inflating libjvm's takes over a second, and libc's is a
 * quarter of a small report. An entry is named by checksums of the packed bytes, so it cannot be another file's.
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
        if (size <= cache.limit() / 2 && (isThere(cache, entry, size) || store(cache, entry, size, source))) {
            try {
                return Bytes.of(
                        MappedFile.open(entry).slice(0, size, packed.order()).asBuffer(), packed.order(), origin, 0);
            } catch (PugmarkException e) {
                // Another process has just evicted it.
            }
        }
        try (InputStream in = source.open()) {
            return MappedFile.spool(in, origin, size).requireWhole().slice(0, size, packed.order());
        }
    }

    private static boolean isThere(CacheFolder cache, Path entry, long size) {
        return entry.toFile().length() == size && cache.touch(entry);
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
        CRC32 first = new CRC32();
        CRC32C second = new CRC32C();
        packed.addTo(first);
        packed.addTo(second);
        HexFormat hex = HexFormat.of();
        return hex.toHexDigits(first.getValue() << 32 | second.getValue())
                + hex.toHexDigits(size << 32 | packed.length()) + ".unpacked";
    }
}
