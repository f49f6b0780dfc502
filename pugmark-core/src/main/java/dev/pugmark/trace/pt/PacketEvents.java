package dev.pugmark.trace.pt;

import dev.pugmark.trace.flow.FlowBatch;
import java.util.Arrays;

/** What the packets from one PSB to the next say of the flow, read without any code. */
public final class PacketEvents {
    public static final byte NOT_TAKEN = 0;
    public static final byte TAKEN = 1;

    /** An indirect branch went to the address. */
    public static final byte TIP = 2;

    /** Execution is at the address, where tracing began or an interrupt led. */
    public static final byte START = 3;

    /** Execution reached the address. */
    public static final byte ARRIVE = 4;

    /** Execution stopped before the address. */
    public static final byte INTERRUPT = 5;

    public static final byte PAGE_TABLES = 6;

    /** A branch ended tracing. */
    public static final byte DISABLE = 7;

    /** Packets are missing. */
    public static final byte LOST = 8;

    /** More than fit in the 64 KiB that are the longest PSB period of known processors. */
    public static final int MOST_EVENTS = 1 << 20;

    private byte[] kinds = new byte[1024];
    private long[] addresses = new long[kinds.length];
    private int[] packets = new int[kinds.length];
    private int size;
    private final long origin;
    private boolean hasPageTables;
    private boolean isCut;

    private PacketEvents(long origin) {
        this.origin = origin;
    }

    static PacketEvents read(PtStream.Segment segment, long start, long end, PtStream.Setup setup) {
        PacketEvents events = new PacketEvents(segment.bytes().origin() + start);
        PtDecoder decoder = new PtDecoder(segment, start, end, setup, out -> events.new Collector(out));
        for (FlowBatch marks = new FlowBatch(); decoder.decode(marks); ) {
            marks.clear();
        }
        return events;
    }

    public int size() {
        return size;
    }

    public byte kind(int event) {
        return kinds[event];
    }

    public long address(int event) {
        return addresses[event];
    }

    /** Of its packet, in the whole stream. */
    public long offset(int event) {
        return origin + packets[event];
    }

    /** Whether there is any PIP, so that a switch of page tables would have left one. */
    public boolean hasPageTables() {
        return hasPageTables;
    }

    /** Whether events past {@link #MOST_EVENTS} were dropped. */
    public boolean isCut() {
        return isCut;
    }

    private final class Collector implements Follower {
        private final Output out;

        Collector(Output out) {
            this.out = out;
        }

        private void add(byte kind, long address) {
            if (size == MOST_EVENTS) {
                isCut = true;
                return;
            } else if (size == kinds.length) {
                kinds = Arrays.copyOf(kinds, 4 * size);
                addresses = Arrays.copyOf(addresses, 4 * size);
                packets = Arrays.copyOf(packets, 4 * size);
            }
            kinds[size] = kind;
            addresses[size] = address;
            packets[size++] = (int) (out.offset() - origin);
        }

        @Override
        public int branches(long bits, int count) {
            for (int bit = count - 1; bit >= 0; bit--) {
                add((byte) (bits >>> bit & 1), 0);
            }
            return 0;
        }

        @Override
        public void jump(long target) {
            add(TIP, target);
        }

        @Override
        public void enable(long address) {
            add(START, address);
        }

        @Override
        public void disable(long target) {
            add(DISABLE, target);
        }

        @Override
        public void interrupt(long from, long to, boolean disables) {
            add(INTERRUPT, from);
            add(disables ? DISABLE : START, to);
        }

        @Override
        public void arrive(long address, Packet reason) {
            add(ARRIVE, address);
        }

        @Override
        public void pageTables(boolean wereSwitched) {
            hasPageTables = true;
            if (wereSwitched) {
                add(PAGE_TABLES, 0);
            }
        }

        @Override
        public void forget() {
            add(LOST, 0);
        }

        @Override
        public void synchronize(long address, boolean isFirst) {}
    }
}
