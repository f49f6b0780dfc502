package dev.pugmark.recording.perfdata;

import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** A recording in pipe form, as it arrives. */
final class StreamByteSource extends BufferedByteSource {
    private final InputStream in;
    private final Findings findings;
    private final byte[] block = new byte[1 << 16];

    StreamByteSource(InputStream in, String name, long base, ByteOrder order, Findings findings) {
        super(name, base, order);
        this.in = in;
        this.findings = findings;
    }

    @Override
    boolean produce(ByteBuffer room) {
        try {
            int count = in.read(block, 0, Math.min(block.length, room.remaining()));
            room.put(block, 0, Math.max(count, 0));
            return count >= 0;
        } catch (IOException e) {
            findings.add(FindingKind.INPUT_CUT
                    .that(window.origin(), " breaks off (" + Failures.reason(e) + ")")
                    .consequence("; what came before is used"));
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
