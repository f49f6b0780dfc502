package dev.pugmark.linux.write;

import com.github.luben.zstd.EndDirective;
import com.github.luben.zstd.ZstdCompressCtx;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.records.RecordType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Packs records into COMPRESSED records: one zstd stream, flushed at each. Every perf since 5.2 reads this kind. */
public final class CompressingSink implements RecordSink {
    /** Small enough that the result fits a record's 16-bit size even if it does not shrink. */
    private static final int CHUNK = 60_000;

    /** What readers set aside for one record's content, and the unfinished record before it. */
    private static final int READER_BUFFER = 1 << 18;

    private static final int FORMAT_VERSION = 1;
    private static final int ZSTD = 1;

    private final RecordSink next;
    private final int level;
    private final ZstdCompressCtx zstd = new ZstdCompressCtx();
    private final ByteBuffer packed = ByteBuffer.allocateDirect(0xffff).order(ByteOrder.nativeOrder());
    private long plainBytes;
    private long packedBytes;

    public CompressingSink(RecordSink next, int level) {
        this.next = next;
        this.level = level;
        zstd.setLevel(level);
    }

    @Override
    public void start(List<RecordedEvent> events, Map<Integer, byte[]> features) {
        next.start(events, withSection(features));
    }

    @Override
    public void records(ByteBuffer records) {
        for (int at = records.position(); at < records.limit(); at += CHUNK) {
            ByteBuffer chunk = records.slice(at, Math.min(CHUNK, records.limit() - at));
            packed.clear().position(RecordType.HEADER_SIZE);
            if (!zstd.compressDirectByteBufferStream(packed, chunk, EndDirective.FLUSH)) {
                throw new IllegalStateException("a compressed chunk outgrew its record");
            }
            plainBytes += chunk.limit();
            packedBytes += packed.position();
            packed.putInt(0, RecordType.COMPRESSED).putShort(4, (short) 0).putShort(6, (short) packed.position());
            next.records(packed.flip());
        }
    }

    @Override
    public void trace(ByteBuffer recordAndTrace) {
        next.trace(recordAndTrace);
    }

    @Override
    public void endRound() {
        next.endRound();
    }

    @Override
    public void finish(Map<Integer, byte[]> features) {
        zstd.close();
        next.finish(withSection(features));
    }

    private Map<Integer, byte[]> withSection(Map<Integer, byte[]> features) {
        int ratio = (int) (plainBytes / Math.max(1, packedBytes));
        Map<Integer, byte[]> more = new TreeMap<>(features);
        more.put(
                Feature.COMPRESSED,
                new Encoder()
                        .u32(FORMAT_VERSION)
                        .u32(ZSTD)
                        .u32(level)
                        .u32(ratio)
                        .u32(READER_BUFFER)
                        .toArray());
        return more;
    }
}
