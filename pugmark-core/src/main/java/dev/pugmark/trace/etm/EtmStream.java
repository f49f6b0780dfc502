package dev.pugmark.trace.etm;

import dev.pugmark.trace.flow.Chunk;
import dev.pugmark.trace.flow.FlowBatch;
import dev.pugmark.trace.flow.Gap;
import dev.pugmark.trace.flow.Loss;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Trace;
import java.io.OutputStream;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/** The packets of one trace unit, cut into chunks at A-syncs. The cuts depend on nothing but the bytes. */
public final class EtmStream implements Trace.Source {
    static final int CHUNK_SIZE = 48 << 10;

    private static final int SEARCH_WINDOW = 8192;
    private static final int TIMESTAMP_WINDOW = 256;

    /** Which trace unit it is. The CPU and the thread are -1 where it does not follow one. */
    public record Identity(String name, int cpu, int tid, int traceId) {}

    /** How a stream is decoded. The {@code clock} turns a timestamp into the trace's time. */
    public record Setup(UnitConfig config, Trace.Depth depth, LongUnaryOperator clock, BlockGraphs graphs) {}

    private final Identity identity;
    private final List<EtmSegment> segments;
    private final Setup setup;
    private int segmentIndex;
    private long position;
    private long time;

    public EtmStream(Identity identity, List<EtmSegment> segments, Setup setup) {
        this.identity = identity;
        this.segments = segments;
        this.setup = setup;
    }

    @Override
    public String name() {
        return identity.name;
    }

    @Override
    public int cpu() {
        return identity.cpu;
    }

    @Override
    public int tid() {
        return identity.tid;
    }

    @Override
    public int traceId() {
        return identity.traceId;
    }

    public List<EtmSegment> segments() {
        return segments;
    }

    public UnitConfig config() {
        return setup.config;
    }

    @Override
    public void printPackets(OutputStream out, Consumer<Gap> gaps) {
        PacketListing.print(segments, setup.config, out, gaps);
    }

    /** Whether there is any point to start decoding from. */
    public boolean hasSync() {
        for (EtmSegment segment : segments) {
            if (new Window(segment.bytes(), 0, SEARCH_WINDOW, setup.config.syncSize()).findSync()) {
                return true;
            }
        }
        return false;
    }

    @Override
    public @Nullable Chunk nextChunk() {
        while (segmentIndex < segments.size()) {
            EtmSegment segment = segments.get(segmentIndex);
            long from = position;
            if (from < segment.bytes().size()) {
                position = findCut(segment.bytes(), from + CHUNK_SIZE);
                if (setup.config.hasTimestamps()) {
                    long first = firstTimestamp(segment.bytes(), from);
                    time = first == 0 ? time : setup.clock.applyAsLong(first);
                }
                return new Packets(setup, segment, from, position, time);
            }
            segmentIndex++;
            position = 0;
            if (segment.lossAfter() != null) {
                return new Loss(Gap.at(
                        Gap.Cause.LOST, segment.origin() + segment.bytes().size(), segment.lossAfter()));
            }
        }
        return null;
    }

    /** The next A-sync that a Trace Info or an I-sync follows; past the end if there is none. */
    private long findCut(StreamBytes bytes, long from) {
        Window in = new Window(bytes, from, SEARCH_WINDOW, setup.config.syncSize());
        while (in.findSync()) {
            long cut = in.position();
            in.seek(cut + setup.config.syncSize());
            if ((in.at < in.safeEnd || in.slide()) && setup.config.startsDecoding(in.peek())) {
                return cut;
            }
        }
        return bytes.size() + 1;
    }

    /** The one that comes soon after the next A-sync; 0 if none does. */
    public long firstTimestamp(StreamBytes bytes, long from) {
        Window in = new Window(bytes, from, SEARCH_WINDOW, setup.config.syncSize());
        return in.findSync() ? timestampIn(Elements.raw(in, setup.config, 0), in.position() + CHUNK_SIZE, false) : 0;
    }

    /** The first one after the packet that turns tracing on, unless tracing stops before it; 0 if none is near. */
    static long nextTimestamp(StreamBytes bytes, UnitConfig config, long from, long previous) {
        Elements packets = Elements.raw(new Window(bytes, from, TIMESTAMP_WINDOW, config.syncSize()), config, previous);
        packets.next();
        return timestampIn(packets, from + 1 + TIMESTAMP_WINDOW, true);
    }

    private static long timestampIn(Elements packets, long end, boolean stopsAtTraceOn) {
        for (Element packet = packets.next(); packet.offset < end; packet = packets.next()) {
            Packet kind = packet.kind;
            if (kind == Packet.TIMESTAMP && packet.value != 0) {
                return packet.value;
            } else if (kind == Packet.END || kind == Packet.INVALID || (stopsAtTraceOn && kind == Packet.TRACE_ON)) {
                break;
            }
        }
        return 0;
    }

    private static final class Packets implements Chunk {
        private final Setup setup;
        private final EtmSegment segment;
        private final long from;
        private final long to;
        private final long time;
        private @Nullable EtmDecoder decoder;

        Packets(Setup setup, EtmSegment segment, long from, long to, long time) {
            this.setup = setup;
            this.segment = segment;
            this.from = from;
            this.to = to;
            this.time = time;
        }

        @Override
        public long startTime() {
            return setup.config.hasTimestamps() ? time : segment.turn();
        }

        @Override
        public boolean decode(FlowBatch batch) {
            if (decoder == null) {
                decoder = new EtmDecoder(setup, segment, from, to, time);
                if (from == 0) {
                    batch.mark(setup.config.hasTimestamps() ? Mark.TIME : Mark.TURN, startTime(), 0, null);
                }
            }
            return decoder.decode(batch);
        }
    }
}
