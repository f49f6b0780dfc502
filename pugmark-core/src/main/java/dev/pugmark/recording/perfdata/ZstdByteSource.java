package dev.pugmark.recording.perfdata;

import com.github.luben.zstd.ZstdDirectBufferDecompressingStreamNoFinalizer;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Compression;
import dev.pugmark.base.bytes.Expansion;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The records inside COMPRESSED records. Together those hold one zstd stream, cut at any byte. */
final class ZstdByteSource extends BufferedByteSource implements AutoCloseable {
    private final ByteBuffer nothing = ByteBuffer.allocateDirect(0);
    private Stream stream;
    private ByteBuffer copy = nothing;
    private long packedBytes;
    private long unpackedBytes;
    private Bytes piece = Bytes.EMPTY;
    private ByteBuffer input = nothing;

    ZstdByteSource(String name, ByteOrder order) {
        super(name + " (inside its compressed records)", 0, order);
        Compression.loadZstd();
        stream = new Stream();
    }

    void feed(Bytes compressed) {
        if (!stream.hasRemaining()) {
            // A frame ended with the last record, and the library would take that for the end of all.
            stream.close();
            stream = new Stream();
        }
        piece = compressed;
        packedBytes += compressed.length();
        // If the file shrank, reading its mapping from native code would crash the JVM.
        copy = copy.capacity() >= compressed.length()
                ? copy
                : ByteBuffer.allocateDirect(Math.max(1 << 16, compressed.length()));
        input = copy.clear().put(compressed.asBuffer()).flip();
    }

    @Override
    boolean produce(ByteBuffer room) {
        try {
            int before = room.position();
            do {
                stream.read(room);
            } while (room.position() == before && input.hasRemaining());
            unpackedBytes += room.position() - before;
            if (Expansion.isExcessive(packedBytes, unpackedBytes)) {
                throw piece.damaged(0, "the compressed data unpacks to " + Expansion.limit() + "; record without -z");
            }
            return room.position() > before;
        } catch (IOException e) {
            throw piece.damaged(0, "a compressed record cannot be unpacked: " + e.getMessage());
        }
    }

    @Override
    public void close() {
        stream.close();
    }

    private final class Stream extends ZstdDirectBufferDecompressingStreamNoFinalizer {
        Stream() {
            super(nothing);
        }

        @Override
        protected ByteBuffer refill(ByteBuffer exhausted) {
            return input;
        }
    }
}
