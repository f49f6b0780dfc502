package dev.pugmark.trace.flow;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.TemporaryFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** Moves bytes from memory into a temporary file, and gives them back mapped. */
final class Spool {
    private static final int EXTENT = 64 << 20;

    private final String name;
    private final FileChannel channel;
    private ByteBuffer extent = ByteBuffer.allocate(0);
    private long extentStart;
    private long position;

    Spool(String name) {
        this.name = name;
        try {
            channel = TemporaryFiles.open();
        } catch (IOException e) {
            throw TemporaryFiles.failure(name, e);
        }
    }

    Bytes keep(Bytes bytes) {
        try {
            if (position + bytes.length() > extentStart + extent.capacity()) {
                extentStart = position;
                extent = channel.map(FileChannel.MapMode.READ_WRITE, position, Math.max(EXTENT, bytes.length()));
            }
            int at = (int) (position - extentStart);
            // Written through the channel, so that a full disk is an exception and not a fault.
            for (ByteBuffer rest = bytes.asBuffer(); rest.hasRemaining(); ) {
                position += channel.write(rest, position);
            }
            return Bytes.of(extent.slice(at, bytes.length()), bytes.order(), bytes.origin(), bytes.base());
        } catch (IOException e) {
            throw TemporaryFiles.failure(name, e);
        }
    }

    /** What was kept stays valid. */
    void close() {
        try {
            channel.close();
        } catch (IOException e) {
            throw TemporaryFiles.failure(name, e);
        }
    }
}
