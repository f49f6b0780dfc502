package dev.pugmark.recording.perfdata;

import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.finding.Remarks;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** A recording in pipe form, as it arrives. */
final class StreamByteSource extends BufferedByteSource {
    private final InputStream in;
    private final Remarks remarks;
    private final byte[] block = new byte[1 << 16];

    StreamByteSource(InputStream in, String name, long base, ByteOrder order, Remarks remarks) {
        super(name, base, order);
        this.in = in;
        this.remarks = remarks;
    }

    @Override
    boolean produce(ByteBuffer room) {
        try {
            int count = in.read(block, 0, Math.min(block.length, room.remaining()));
            room.put(block, 0, Math.max(count, 0));
            return count >= 0;
        } catch (IOException e) {
            remarks.addCut(window.origin() + " breaks off (" + Failures.reason(e) + "); what came before is used");
            return false;
        }
    }

    @Override
    boolean isReady() {
        try {
            return limit > position || in.available() > 0;
        } catch (IOException e) {
            return true; // The next read will report it.
        }
    }
}
