package dev.pugmark.linux.write;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.recording.records.RecordType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;

/** What the two forms of perf.data share: records go to a channel as they come. */
public abstract sealed class ChannelWriter implements RecordSink permits FileFormWriter, PipeFormWriter {
    static final long MAGIC = 0x32454c4946524550L;

    private final WritableByteChannel channel;
    private final String name;
    private final ByteBuffer endOfRound =
            new Encoder().beginRecord(RecordType.FINISHED_ROUND, 0).endRecord(0).toBuffer();
    private long written;

    ChannelWriter(WritableByteChannel channel, String name) {
        this.channel = channel;
        this.name = name;
    }

    /** The number of bytes so far. */
    public long size() {
        return written;
    }

    @Override
    public void records(ByteBuffer records) {
        append(records);
    }

    @Override
    public void trace(ByteBuffer recordAndTrace) {
        append(recordAndTrace);
    }

    @Override
    public void endRound() {
        append(endOfRound.rewind());
    }

    final void append(ByteBuffer bytes) {
        try {
            while (bytes.hasRemaining()) {
                written += channel.write(bytes);
            }
        } catch (IOException e) {
            throw failure(e);
        }
    }

    PugmarkException failure(IOException cause) {
        return Failures.of("cannot write " + name, cause);
    }
}
