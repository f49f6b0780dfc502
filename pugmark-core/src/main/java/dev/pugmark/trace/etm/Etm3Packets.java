package dev.pugmark.trace.etm;

import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Reads the packets of ETMv3 and PTM, which share most of their forms, and says each in the elements of ETMv4. One packet
 * can give several, which then have the same offset.
 */
final class Etm3Packets implements Elements {
    // Why an I-sync was written.
    private static final int PERIODIC = 0;
    private static final int AFTER_OVERFLOW = 2;

    /** Today's numbers of the exceptions that the first versions of ETMv3 packed into an address's fifth byte. */
    private static final int[] OLD_EXCEPTIONS = {8, 14, 6, 7, 5, 15, 4, 1};

    private enum State {
        A32(2),
        T32(1),
        JAZELLE(0);

        /** How many of an address's lowest bits are left out. */
        final int alignment;

        State(int alignment) {
            this.alignment = alignment;
        }
    }

    private final Window in;
    private final Etm3Config config;
    private final ArrayDeque<Element> ready = new ArrayDeque<>();
    private long offset;

    // What the next packets are compressed against.
    private long address;
    private State state = State.A32;
    private long timestampCode;
    private boolean isThumbEe;
    private boolean isNonSecure;
    private boolean isHyp;
    private long contextId = -1;
    private long vmid = -1;

    /** The one that was given last; null before the first I-sync. */
    private @Nullable ArmContext context;

    /** The last byte of the address that was read last, and how many it had. */
    private int lastByte;

    private int addressBytes;

    Etm3Packets(Window in, Etm3Config config, long timestamp) {
        this.in = in;
        this.config = config;
        timestampCode = config.hasGrayTimestamps() ? timestamp ^ timestamp >>> 1 : timestamp;
    }

    /** Each is a new object. A packet that the end of the stream cuts short is not given. */
    @Override
    public Element next() {
        while (ready.isEmpty()) {
            boolean hasMore = in.at < in.safeEnd || in.slide();
            offset = in.position();
            if (hasMore) {
                read(in.u8());
            }
            if (!hasMore || in.isOverrun()) {
                ready.clear();
                add(Packet.END);
            }
        }
        return ready.remove();
    }

    private void read(int header) {
        if ((header & 1) != 0) {
            readBranch(header);
        } else if (header >= 0x80 && config.isPtm()) {
            readAtoms(header);
        } else if (header >= 0x80) {
            readInstructions(header);
        } else if (config.startsDecoding(header)) {
            readSync(header);
        } else if (header == 0x72 && config.isPtm()) {
            readWaypoint();
        } else if (header == 0x04 && !config.isPtm()) {
            addCycles(etmCycles());
        } else {
            readOther(header);
        }
    }

    private void readOther(int header) {
        switch (header) {
            case 0x00 -> readAlignment();
            case 0x0c -> add(Packet.EVENT).value = 1;
            case 0x3c -> {
                vmid = in.u8();
                giveContext(add(Packet.CONTEXT), !config.isPtm());
            }
            case 0x42, 0x46 -> readTimestamp();
            case 0x66 -> add(Packet.IGNORE);
            case 0x6e -> {
                readContextId();
                giveContext(add(Packet.CONTEXT), !config.isPtm());
            }
            case 0x76 -> add(Packet.EXCEPTION_RETURN);
            default -> {
                // The M profile marks where it stacks registers, which matters only to a trace of data.
                if (header == 0x7e && !config.isPtm()) {
                    add(Packet.IGNORE);
                } else {
                    reserved(header);
                }
            }
        }
    }

    /** More zeros than an A-sync has are padding. */
    private void readAlignment() {
        long zeros = 0;
        int next = 0;
        while (next == 0) {
            zeros++;
            if (in.at >= in.safeEnd && !in.slide()) {
                add(Packet.END);
                return;
            }
            next = in.u8();
        }
        if (next == 0x80 && zeros >= config.syncSize() - 1) {
            add(Packet.A_SYNC);
        } else {
            invalid("zeros that are no A-sync");
        }
    }

    /** PTM's. A set bit is N, and the oldest is the highest, below a bit that marks how many there are. */
    private void readAtoms(int header) {
        int field = header >> 1 & 0x3f;
        int count = config.countsCycles() ? 1 : Math.max(1, 31 - Integer.numberOfLeadingZeros(field));
        addAtoms(Packet.ATOMS, count, Integer.reverse(~field) >>> (32 - count));
        if (config.countsCycles()) {
            addCycles(ptmCycles(header));
        }
    }

    /** ETMv3's P-header: instructions that passed their conditions, those that failed, and cycles. */
    private void readInstructions(int header) {
        int sixth = header >> 6 & 1;
        int three = header >> 2 & 7;
        if ((header & 0xf3) == 0x82) {
            addCycles(config.countsCycles() ? 1 : 0);
            addAtoms(Packet.INSTRUCTIONS, 2, (~header >> 3 & 1) | (~header >> 1 & 2));
        } else if (!config.countsCycles() && (header & 2) == 0) {
            int passed = header >> 2 & 15;
            addAtoms(Packet.INSTRUCTIONS, passed + sixth, (1 << passed) - 1);
        } else if (config.countsCycles() && (header & 0x22) == 0) {
            addCycles(Math.max(1, three + sixth));
            addAtoms(Packet.INSTRUCTIONS, three + sixth, (1 << three) - 1);
        } else if (config.countsCycles() && (header & 0x22) == 0x20) {
            addCycles(three + 1);
            addAtoms(Packet.INSTRUCTIONS, sixth, sixth);
        } else if (config.countsCycles() && (header & 0xfb) == 0x92) {
            addAtoms(Packet.INSTRUCTIONS, 1, ~header >> 2 & 1);
        } else {
            reserved(header);
        }
    }

    private void readSync(int header) {
        long cycles = header == Etm3Config.I_SYNC_WITH_CYCLES ? etmCycles() : 0;
        int info;
        long given;
        if (config.isPtm()) {
            given = fixed(4);
            info = in.u8();
            cycles = config.countsCycles() && (info >> 5 & 3) != PERIODIC ? ptmCycles(in.u8()) : 0;
            readContextId();
        } else {
            readContextId();
            info = in.u8();
            given = fixed(4);
        }
        State before = state;
        state = !config.isPtm() && (info & 0x10) != 0 ? State.JAZELLE : (given & 1) != 0 ? State.T32 : State.A32;
        address = state == State.JAZELLE ? given : given & -2;
        isNonSecure = (info & 8) != 0;
        isThumbEe = config.knowsThumbEe() && (info & 4) != 0;
        isHyp = config.knowsHyp() && (info & 2) != 0;
        if (!config.isPtm() && info >= 0x80) {
            // That was a load or store from before tracing began. The address to start from follows.
            readAddress(in.u8());
        }
        int reason = info >> 5 & 3;
        if (reason != PERIODIC) {
            add(reason == AFTER_OVERFLOW ? Packet.OVERFLOW : Packet.TRACE_ON);
        }
        add(Packet.TRACE_INFO);
        addCycles(cycles);
        // Listings repeat a context where OpenCSD's do, so that they can be compared.
        boolean isListed = !config.isPtm() || (reason != PERIODIC && (state != before || contextId >= 0));
        Element target = addTarget();
        giveContext(target, isListed);
    }

    private void readBranch(int header) {
        readAddress(header);
        int exception = 0;
        boolean cancels = false;
        if (addressBytes == 5 && lastByte >= 0x80 && !config.isPtm()) {
            exception = OLD_EXCEPTIONS[lastByte >> 3 & 7];
            cancels = (lastByte & 0x40) != 0;
        } else if ((lastByte & 0x40) != 0 && (addressBytes == 5 || (addressBytes > 1 && config.hasShortExceptions()))) {
            cancels = !config.isPtm() && (in.peek() & 0x20) != 0;
            exception = readException();
        }
        if (cancels) {
            add(Packet.CANCEL).count = 1;
        }
        if (exception != 0) {
            add(Packet.EXCEPTION).count = exception;
        } else if (config.isPtm()) {
            addAtoms(Packet.ATOMS, 1, 1);
        }
        Element target = addTarget();
        if (context != null && (isHyp != (context.level() == 2) || security() != context.security())) {
            giveContext(target, true);
        }
        if (config.isPtm() && config.countsCycles()) {
            addCycles(ptmCycles(in.u8()));
        }
    }

    /** Returns its number; 0 if only the processor's state has changed. */
    private int readException() {
        int next = in.u8();
        int number = next >> 1 & 15;
        isNonSecure = (next & 1) != 0;
        isThumbEe = config.knowsThumbEe() && (next & 0x40) != 0;
        isHyp = false;
        for (int left = config.isPtm() ? 1 : 2; left > 0 && next >= 0x80; left--) {
            next = in.u8();
            // The other kind of byte says how far an interrupted load or store had got.
            if (config.isPtm() || (next & 0x40) == 0) {
                number |= config.isMicrocontroller() ? (next & 0x1f) << 4 : 0;
                isHyp = (next & 0x20) != 0;
            }
        }
        return number;
    }

    private void readWaypoint() {
        readAddress(in.u8());
        if (addressBytes == 5 && (lastByte & 0x40) != 0) {
            isThumbEe = (in.u8() & 0x40) != 0;
        }
        addAddress(Packet.WAYPOINT);
    }

    /** Only the bits that have changed are given, and only a fifth byte can change the instruction set. */
    private void readAddress(int first) {
        long bits = first >> 1 & 0x3f;
        int width = 6;
        lastByte = first;
        for (addressBytes = 1; lastByte >= 0x80 && addressBytes < 5; addressBytes++) {
            lastByte = in.u8();
            int size = lastByte < 0x80 && config.hasShortExceptions() ? 6 : 7;
            bits |= (long) (lastByte & ((1 << size) - 1)) << width;
            width += size;
        }
        if (addressBytes == 5) {
            int tag = lastByte >= 0x80 ? 0 : lastByte & 0x30;
            state = tag >= 0x20 ? State.JAZELLE : tag != 0 ? State.T32 : State.A32;
        }
        address = ((address & -1L << (width + state.alignment)) | bits << state.alignment) & 0xffffffffL;
    }

    private void readTimestamp() {
        int width = config.timestampBits();
        boolean goesOn = true;
        for (int shift = 0; goesOn; shift += 7) {
            int next = in.u8();
            boolean isLast = width - shift <= 8;
            long mask = isLast ? (1L << (width - shift)) - 1 : 0x7f;
            timestampCode = (timestampCode & ~(mask << shift)) | (next & mask) << shift;
            goesOn = !isLast && next >= 0x80;
        }
        long value = timestampCode;
        for (int shift = 1; config.hasGrayTimestamps() && shift < Long.SIZE; shift *= 2) {
            value ^= value >>> shift;
        }
        add(Packet.TIMESTAMP).value = value;
        if (config.isPtm() && config.countsCycles()) {
            addCycles(ptmCycles(in.u8()));
        }
    }

    private void readContextId() {
        contextId = config.contextIdBytes() == 0 ? -1 : fixed(config.contextIdBytes());
    }

    private void giveContext(Element element, boolean isAlwaysListed) {
        ArmContext now = new ArmContext(isHyp ? 2 : ArmContext.UNKNOWN_LEVEL, security(), false, contextId, vmid);
        element.context = now;
        element.repeatsContext = !isAlwaysListed
                && context != null
                && context.level() == now.level()
                && context.security() == now.security()
                && context.contextId() == contextId
                && context.vmid() == vmid;
        context = context != null || element.kind != Packet.CONTEXT ? now : null;
    }

    private ArmContext.Security security() {
        return isNonSecure ? ArmContext.Security.NS : ArmContext.Security.S;
    }

    private Element addTarget() {
        if (state == State.JAZELLE || (state == State.T32 && isThumbEe)) {
            Element foreign = addAddress(Packet.FOREIGN_ADDRESS);
            foreign.problem =
                    "it is " + (state == State.JAZELLE ? "Jazelle" : "ThumbEE") + " code, which is not decoded";
            return foreign;
        }
        return addAddress(Packet.ADDRESS);
    }

    private Element addAddress(Packet kind) {
        Element element = add(kind);
        element.value = address;
        element.isThumb = state == State.T32;
        return element;
    }

    private void addAtoms(Packet kind, int count, long bits) {
        if (count > 0) {
            Element element = add(kind);
            element.atoms = count;
            element.bits = bits;
        }
    }

    private void addCycles(long cycles) {
        if (cycles > 0) {
            add(Packet.CYCLE_COUNT).value = cycles;
        }
    }

    private long etmCycles() {
        return continued(0, 0);
    }

    private long ptmCycles(int first) {
        return (first & 0x40) == 0 ? first >> 2 & 15 : continued(first >> 2 & 15, 4);
    }

    /** Seven bits to a byte, until there are 32. */
    private long continued(long low, int width) {
        long value = low;
        int next = 0x80;
        for (int shift = width; shift < 32 && next >= 0x80; shift += 7) {
            next = in.u8();
            value |= (long) (next & 0x7f) << shift;
        }
        return value & 0xffffffffL;
    }

    private long fixed(int size) {
        long value = 0;
        for (int i = 0; i < size; i++) {
            value |= (long) in.u8() << (8 * i);
        }
        return value;
    }

    private void reserved(int header) {
        invalid("no packet begins with 0x" + Integer.toHexString(header));
    }

    private void invalid(String problem) {
        add(Packet.INVALID).problem = problem;
    }

    private Element add(Packet kind) {
        Element element = new Element();
        element.kind = kind;
        element.offset = offset;
        ready.add(element);
        return element;
    }
}
