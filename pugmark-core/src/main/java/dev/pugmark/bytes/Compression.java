package dev.pugmark.bytes;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;
import org.tukaani.xz.XZInputStream;

/** The formats in which any input may be compressed whole. */
public enum Compression {
    ZSTD(0x28, 0xb5, 0x2f, 0xfd),
    GZIP(0x1f, 0x8b, 0x08),
    XZ(0xfd, '7', 'z', 'X', 'Z', 0);

    public static final int MAGIC_LENGTH = 6;
    private static final int XZ_MEMORY_LIMIT_KIB = 128 * 1024;

    @SuppressWarnings("ImmutableEnumChecker") // Never written or handed out.
    private final int[] magic;

    Compression(int... magic) {
        this.magic = magic;
    }

    public static @Nullable Compression detect(byte[] start) {
        for (Compression format : values()) {
            if (format.matches(start)) {
                return format;
            }
        }
        return null;
    }

    /** The content of {@code in}, decompressed if it starts with a known magic. */
    public static InputStream unwrap(InputStream in) throws IOException {
        PushbackInputStream peekable = new PushbackInputStream(in, MAGIC_LENGTH);
        byte[] start = peekable.readNBytes(MAGIC_LENGTH);
        peekable.unread(start);
        Compression format = detect(start);
        return format == null ? peekable : format.decompress(peekable);
    }

    public InputStream decompress(InputStream in) throws IOException {
        return switch (this) {
            case ZSTD -> Zstd.open(in);
            case GZIP -> new GZIPInputStream(in, 1 << 16);
            case XZ -> new XZInputStream(new BufferedInputStream(in), XZ_MEMORY_LIMIT_KIB);
        };
    }

    private boolean matches(byte[] start) {
        for (int i = 0; i < magic.length; i++) {
            if (i >= start.length || (start[i] & 0xff) != magic[i]) {
                return false;
            }
        }
        return true;
    }

    /** A class of its own, so that the native library loads only when there is zstd to read. */
    private static final class Zstd {
        static InputStream open(InputStream in) throws IOException {
            return new ZstdInputStreamNoFinalizer(in).setLongMax(31);
        }
    }
}
