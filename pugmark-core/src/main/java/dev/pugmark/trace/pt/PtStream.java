package dev.pugmark.trace.pt;

import dev.pugmark.base.text.Numbers;
import dev.pugmark.trace.flow.Chunk;
import dev.pugmark.trace.flow.FlowBatch;
import dev.pugmark.trace.flow.Gap;
import dev.pugmark.trace.flow.Loss;
import dev.pugmark.trace.flow.Owner;
import dev.pugmark.trace.flow.Pokes;
import dev.pugmark.trace.flow.Trace;
import dev.pugmark.trace.flow.TraceBytes;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.function.LongToIntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The packets of one CPU or thread, cut into chunks at PSBs. The cuts depend on nothing but the bytes. */
public final class PtStream implements Trace.Source {
    static final int CHUNK_SIZE = 32 << 10;

    private static final int SEARCH_WINDOW = 4096;

    /**
     * Packets with none missing between them.
     *
     * @param reference a TSC value from about the same time; 0 if there is none
     * @param lossAfter what is missing after it; null if nothing is
     */
    public record Segment(
            TraceBytes bytes, long reference, @Nullable String lossAfter) {}

    /**
     * How a stream is decoded.
     *
     * @param keepsTime whether timing packets are read
     * @param owners who ran at a time, which is 0 where there is none
     * @param rewrites changes to the code, by offset in the stream
     */
    public record Setup(
            PtConfig config,
            Trace.Depth depth,
            boolean keepsTime,
            LongFunction<Owner> owners,
            Pokes rewrites,
            PathGraphs graphs) {
        public Setup(
                PtConfig config, Trace.Depth depth, boolean keepsTime, LongFunction<Owner> owners, PathGraphs graphs) {
            this(config, depth, keepsTime, owners, new Pokes(), graphs);
        }

        Follower follower(Output out) {
            return switch (depth) {
                case COUNT, FLOW, FLOW_AND_TIME, PACKETS, RANGES ->
                    new CodeFollower(out, config, depth == Trace.Depth.COUNT, graphs);
                case ADDRESSES -> new AddressFollower(out, false);
                case SYNC_POINTS -> new AddressFollower(out, true);
            };
        }
    }

    /**
     * What is known of a stream's two ends.
     *
     * @param startsAnywhere whether bytes before the first PSB are to be expected, as in a snapshot
     * @param isCut whether its file ends early
     */
    public record Ends(boolean startsAnywhere, boolean isCut) {
        public static final Ends WHOLE = new Ends(false, false);
    }

    private final String name;
    private final int cpu;
    private final int tid;
    private final List<Segment> segments;
    private final Setup setup;
    private final Ends ends;
    private LongToIntFunction lines = _ -> 0;
    private boolean hasBegun;
    private boolean hasEnded;
    private int segmentIndex;
    /** Of the next chunk's PSB; -1 before the segment's first. */
    private long position = -1;

    public PtStream(String name, int cpu, int tid, List<Segment> segments, Ends ends, Setup setup) {
        this.name = name;
        this.cpu = cpu;
        this.tid = tid;
        this.segments = segments;
        this.ends = ends;
        this.setup = setup;
    }

    @Override
    public int cpu() {
        return cpu;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public int tid() {
        return tid;
    }

    /** For packets that were read from text. */
    public PtStream withLines(LongToIntFunction lineOfOffset) {
        lines = lineOfOffset;
        return this;
    }

    @Override
    public int lineOf(long offset) {
        return lines.applyAsInt(offset);
    }

    @Override
    public void printPackets(OutputStream out, Consumer<Gap> gaps) {
        Gap head = skippedHead();
        if (head != null) {
            gaps.accept(head);
        }
        PacketListing.print(segments, setup.config(), out, gaps);
        if (ends.isCut()) {
            gaps.accept(missingTail());
        }
    }

    @Override
    public @Nullable Chunk nextChunk() {
        if (!hasBegun) {
            hasBegun = true;
            Gap head = skippedHead();
            if (head != null) {
                return new Loss(head);
            }
        }
        while (segmentIndex < segments.size()) {
            Segment segment = segments.get(segmentIndex);
            TraceBytes bytes = segment.bytes();
            boolean isFirst = position < 0;
            long start = isFirst ? findPsb(bytes, 0) : position;
            if (start < bytes.size()) {
                position = findPsb(bytes, start + CHUNK_SIZE);
                return new Packets(segment, start, position, setup);
            }
            segmentIndex++;
            position = -1;
            if (segment.lossAfter() != null) {
                return new Loss(Gap.at(Gap.Cause.LOST, bytes.origin() + bytes.size(), segment.lossAfter()));
            } else if (isFirst && bytes.size() > 0) {
                return new Loss(Gap.at(
                        Gap.Cause.DAMAGE,
                        bytes.origin(),
                        "there is no PSB to start from in " + Numbers.count(bytes.size(), "byte")));
            }
        }
        if (ends.isCut() && !hasEnded) {
            hasEnded = true;
            return new Loss(missingTail());
        }
        return null;
    }

    /** Only the first segment counts: the others follow a loss, which is a gap already. */
    private @Nullable Gap skippedHead() {
        if (ends.startsAnywhere()) {
            return null;
        }
        TraceBytes bytes = segments.getFirst().bytes();
        long skipped = findPsb(bytes, 0);
        // Fewer bytes than a PSB has cannot hide one.
        if (skipped < PacketReader.PSB_SIZE || skipped >= bytes.size()) {
            return null;
        }
        return Gap.at(
                Gap.Cause.DAMAGE,
                bytes.origin(),
                Numbers.count(skipped, "byte") + " before the first PSB were skipped");
    }

    private Gap missingTail() {
        TraceBytes last = segments.getLast().bytes();
        return Gap.at(
                Gap.Cause.DAMAGE,
                last.origin() + last.size(),
                "the recording ends early, so any trace after this is missing");
    }

    /** To be filled before decoding starts. */
    public Pokes rewrites() {
        return setup.rewrites();
    }

    public boolean needsCode() {
        return setup.depth() != Trace.Depth.ADDRESSES && setup.depth() != Trace.Depth.SYNC_POINTS;
    }

    /** A reader for what lies between each PSB and the next. It leaves {@link #nextChunk} as it is. */
    public List<Supplier<PacketEvents>> stretches() {
        Owner nobody = Owner.unknown(_ -> {
            throw new IllegalStateException("packets alone need no code");
        });
        Setup bare = new Setup(setup.config(), setup.depth(), false, _ -> nobody, setup.graphs());
        List<Supplier<PacketEvents>> stretches = new ArrayList<>();
        for (Segment segment : segments) {
            for (long next = findPsb(segment.bytes(), 0); next < segment.bytes().size(); ) {
                long start = next;
                long end = findPsb(segment.bytes(), start + PacketReader.PSB_SIZE);
                stretches.add(() -> PacketEvents.read(segment, start, end, bare));
                next = end;
            }
        }
        return stretches;
    }

    /** Whether there is anything to decode. */
    public boolean hasPsb() {
        for (Segment segment : segments) {
            if (findPsb(segment.bytes(), 0) < segment.bytes().size()) {
                return true;
            }
        }
        return false;
    }

    /** The end of the trace if there is none. */
    static long findPsb(TraceBytes bytes, long from) {
        PacketReader packets =
                new PacketReader(bytes, PtConfig.ofCpu(0, 0), Math.min(from, bytes.size()), SEARCH_WINDOW);
        packets.synchronize();
        return packets.position();
    }

    private static final class Packets implements Chunk {
        private final Segment segment;
        private final long start;
        private final long end;
        private final Setup setup;
        private @Nullable PtDecoder decoder;

        Packets(Segment segment, long start, long end, Setup setup) {
            this.segment = segment;
            this.start = start;
            this.end = end;
            this.setup = setup;
        }

        @Override
        public long startTime() {
            PacketReader packets = new PacketReader(segment.bytes(), setup.config(), start, 0);
            Packet packet = packets.next();
            while (packet != Packet.TSC
                    && packet != Packet.PSBEND
                    && packet != Packet.INVALID
                    && packet != Packet.END) {
                packet = packets.next();
            }
            if (packet != Packet.TSC || !setup.keepsTime()) {
                return 0;
            }
            PtClock clock = new PtClock(setup.config(), segment.reference(), packets);
            clock.tsc(packets.payload, false);
            return clock.nanoseconds();
        }

        @Override
        public boolean decode(FlowBatch batch) {
            if (decoder == null) {
                decoder = new PtDecoder(segment, start, end, setup, setup::follower);
            }
            return decoder.decode(batch);
        }
    }
}
