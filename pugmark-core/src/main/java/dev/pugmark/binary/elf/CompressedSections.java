package dev.pugmark.binary.elf;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.BytesInputStream;
import dev.pugmark.base.bytes.Compression;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.bytes.UnpackCache;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteOrder;
import java.util.zip.Inflater;
import java.util.zip.InflaterInputStream;

/** Unpacks {@code SHF_COMPRESSED} sections and the older {@code .zdebug_} ones. */
final class CompressedSections {
    private static final int ZLIB = 1;
    private static final int ZSTD = 2;
    /** Larger sections go through a file, since direct memory is capped at the size of the heap. */
    private static final long IN_MEMORY_LIMIT = 1 << 20;

    private CompressedSections() {}

    static Bytes unpack(Bytes packed, boolean is64Bit, String name) {
        long size = is64Bit ? packed.i64(8) : packed.u32(4);
        return unpack(packed.i32(0), packed.slice(is64Bit ? 24 : 12), size, name);
    }

    static Bytes unpackGnu(Bytes packed, String name) {
        return unpack(
                ZLIB, packed.slice(12), packed.withOrder(ByteOrder.BIG_ENDIAN).i64(4), name);
    }

    private static Bytes unpack(int method, Bytes stream, long size, String name) {
        if (method != ZLIB && method != ZSTD) {
            throw stream.damaged(0, name + " uses the unknown compression " + method);
        }
        if (size < 0 || size > Integer.MAX_VALUE) {
            throw stream.damaged(0, name + " claims " + Long.toUnsignedString(size) + " bytes; the limit is 2 GiB");
        }
        String origin = stream.origin() + " (" + name + ")";
        UnpackCache.Source source = () -> method == ZSTD
                ? Compression.ZSTD.decompress(new BytesInputStream(stream))
                : new Zlib(new BytesInputStream(stream));
        try {
            if (size > IN_MEMORY_LIMIT) {
                return UnpackCache.unpack(stream, size, origin, source);
            }
            try (InputStream in = source.open()) {
                return Bytes.copyOf(in.readNBytes((int) size), stream.order(), origin)
                        .slice(0, size);
            }
        } catch (IOException e) {
            throw stream.damaged(0, "cannot decompress " + name + ": " + Failures.reason(e));
        }
    }

    private static final class Zlib extends InflaterInputStream {
        Zlib(InputStream packed) {
            super(packed, new Inflater(), 1 << 16);
        }

        @Override
        public void close() {
            inf.end();
        }
    }
}
