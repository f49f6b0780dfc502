package dev.pugmark.base.bytes;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import com.github.luben.zstd.util.Native;
import dev.pugmark.PugmarkException;
import java.io.BufferedInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.util.function.LongSupplier;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;
import org.tukaani.xz.MemoryLimitException;
import org.tukaani.xz.XZInputStream;

/** The formats in which any input may be compressed whole. */
public enum Compression {
    ZSTD(0x28, 0xb5, 0x2f, 0xfd),
    GZIP(0x1f, 0x8b, 0x08),
    XZ(0xfd, '7', 'z', 'X', 'Z', 0);

    public static final int MAGIC_LENGTH = 6;
    /** A dictionary of 128 MiB, the largest that a kernel is packed with, and the decoder's own state. */
    private static final int XZ_MEMORY_LIMIT_KIB = 129 * 1024;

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

    public InputStream decompress(InputStream packed) throws IOException {
        Counted in = new Counted(packed);
        return new Expansion(
                switch (this) {
                    case ZSTD -> {
                        loadZstd();
                        yield Zstd.open(in);
                    }
                    case GZIP -> new GZIPInputStream(in, 1 << 16);
                    case XZ -> new XZInputStream(new BufferedInputStream(in), XZ_MEMORY_LIMIT_KIB);
                },
                in);
    }

    /** Call it before any use of zstd, whose native library may have to be written to a temporary file. */
    public static void loadZstd() {
        try {
            Zstd.load();
        } catch (LinkageError e) {
            throw new PugmarkException(
                    "cannot load zstd from " + TemporaryFiles.folder() + ": "
                            + String.valueOf(e.getMessage()).lines().findFirst().orElse("")
                            + "; set TMPDIR to a folder with room, from which programs may run",
                    e);
        }
    }

    /** Tells a window that is over the limit from damage. */
    static IOException explain(IOException failure) {
        if (failure instanceof MemoryLimitException) {
            return new Expansion.Refused("its xz dictionary is over the limit of 128 MiB");
        }
        return String.valueOf(failure.getMessage()).contains("Frame requires too much memory")
                ? new Expansion.Refused("its zstd window is over the limit of 2 GiB")
                : failure;
    }

    private boolean matches(byte[] start) {
        for (int i = 0; i < magic.length; i++) {
            if (i >= start.length || (start[i] & 0xff) != magic[i]) {
                return false;
            }
        }
        return true;
    }

    private static final class Counted extends FilterInputStream implements LongSupplier {
        private long count;

        Counted(InputStream in) {
            super(in);
        }

        @Override
        public int read(byte[] target, int offset, int length) throws IOException {
            int read = in.read(target, offset, length);
            count += Math.max(0, read);
            return read;
        }

        @Override
        public long getAsLong() {
            return count;
        }
    }

    /** A class of its own, so that the native library loads only when there is zstd to read. */
    private static final class Zstd {
        static void load() {
            try {
                Native.load(TemporaryFiles.folder().toFile());
            } catch (LinkageError e) {
                Native.load(); // Programs may run from the usual folder if not from $TMPDIR.
            }
        }

        static InputStream open(InputStream in) throws IOException {
            return new ZstdInputStreamNoFinalizer(in).setLongMax(31);
        }
    }
}
