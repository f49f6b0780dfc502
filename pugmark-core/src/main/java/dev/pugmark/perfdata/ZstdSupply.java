package dev.pugmark.perfdata;

import com.github.luben.zstd.ZstdDirectBufferDecompressingStreamNoFinalizer;
import dev.pugmark.bytes.Bytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The records inside COMPRESSED records. Together those hold one zstd stream, cut at any byte. */
final class ZstdSupply extends BufferedSupply implements AutoCloseable {
    private final ByteBuffer nothing = ByteBuffer.allocateDirect(0);
    private final Stream stream = new Stream();
    private Bytes piece = Bytes.EMPTY;
    private ByteBuffer input = nothing;

    ZstdSupply(String name, ByteOrder order) {
        super(name + " (inside its compressed records)", 0, order);
    }

    void feed(Bytes compressed) {
        piece = compressed;
        input = compressed.asBuffer();
    }

    @Override
    boolean produce(ByteBuffer room) {
        try {
            int before = room.position();
            do {
                stream.read(room);
            } while (room.position() == before && input.hasRemaining());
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
