package dev.pugmark.trace.etm;

/** Reads packets, and undoes the compression of their addresses and timestamps. */
final class PacketReader {

    /** A packet has at most 24, so one more still fits in a long. */
    private static final int ENOUGH_ATOMS = 40;

    private static final int NO_ADDRESS = 0x70;
    private static final int TRANSACTION_FAILED = 0x18;

    /** The one that was read last. */
    final Element packet = new Element();

    final Window in;

    private final EtmConfig config;
    private final boolean joinsAtoms;
    // The last three addresses. The lowest bit is set for T32.
    private long newest;
    private long older;
    private long oldest;
    private long timestamp;
    private long cycleThreshold;

    /** With {@code joinsAtoms}, atom packets in a row are read as one. */
    PacketReader(Window in, EtmConfig config, boolean joinsAtoms) {
        this.in = in;
        this.config = config;
        this.joinsAtoms = joinsAtoms;
    }

    /** A packet that the end of the stream cuts short is not given. */
    Packet next() {
        Element out = packet;
        boolean isNearEnd = in.at >= in.safeEnd;
        if (isNearEnd && !in.slide()) {
            out.offset = in.position();
            return Packet.END;
        }
        out.offset = in.position();
        int header = in.u8();
        if (header >= Atoms.FIRST_HEADER) {
            readAtoms(header);
            return Packet.ATOMS;
        }
        out.context = null;
        Packet kind = readTarget(header) ? Packet.ADDRESS : readRare(header);
        return isNearEnd && in.isOverrun() ? Packet.END : kind;
    }

    /** The next timestamp may share its upper bits with the one given. */
    Elements asElements(long lastTimestamp) {
        timestamp = lastTimestamp;
        return () -> {
            packet.kind = next();
            return packet;
        };
    }

    private void readAtoms(int header) {
        int entry = Atoms.BY_HEADER[header - Atoms.FIRST_HEADER];
        long bits = entry & 0xffffff;
        int count = entry >>> 24;
        byte[] bytes = in.bytes;
        int at = in.at;
        while (joinsAtoms && count < ENOUGH_ATOMS && (bytes[at] & 0xff) >= Atoms.FIRST_HEADER) {
            entry = Atoms.BY_HEADER[bytes[at++] & 0x3f];
            bits |= (long) (entry & 0xffffff) << count;
            count += entry >>> 24;
        }
        in.at = at;
        packet.bits = bits;
        packet.atoms = count;
    }

    /** The address packets that have no context. False if the header is not one of theirs. */
    private boolean readTarget(int header) {
        switch (header) {
            case 0x90, 0x91, 0x92 -> repeatAddress(header & 3);
            case 0x95, 0x96 -> readShortAddress(header == 0x96);
            case 0x9a, 0x9b -> readLongAddress(header == 0x9b, false);
            case 0x9d, 0x9e -> readLongAddress(header == 0x9e, true);
            default -> {
                return false;
            }
        }
        return true;
    }

    private boolean readTargetWithContext(int header) {
        if (header != 0x82 && header != 0x83 && header != 0x85 && header != 0x86) {
            return false;
        }
        readLongAddress(header == 0x83 || header == 0x86, header >= 0x85);
        readContext();
        return true;
    }

    private Packet readRare(int header) {
        return switch (header >> 4) {
            case 0x0 -> readControl(header);
            case 0x1 -> cycleCount(cycleThreshold + (header & 3), (header >> 2 & 3) + 1);
            case 0x2, 0x3 -> readResolution(header);
            case 0x7 -> {
                packet.value = header & 15;
                yield header == 0x70 ? Packet.IGNORE : Packet.EVENT;
            }
            case 0x8 -> {
                if (header == 0x81) {
                    readContext();
                }
                yield header <= 0x81
                        ? Packet.CONTEXT
                        : header == 0x88
                                ? Packet.TIMESTAMP_MARKER
                                : readTargetWithContext(header) ? Packet.ADDRESS : reserved(header);
            }
            case 0xa -> config.hasQElements() ? readQ(header) : reserved(header);
            case 0xb -> config.isEte() ? readSourceAddress(header) : reserved(header);
            default -> reserved(header);
        };
    }

    private Packet readControl(int header) {
        return switch (header) {
            case 0x00 -> readExtension();
            case 0x01 -> readTraceInfo();
            case 0x02, 0x03 -> readTimestamp(header == 0x03);
            case 0x04 -> Packet.TRACE_ON;
            case 0x05 -> config.isMicrocontroller() ? Packet.FUNCTION_RETURN : reserved(header);
            case 0x06 -> readException();
            case 0x07 -> Packet.EXCEPTION_RETURN;
            case 0x09 -> {
                packet.count = in.u8();
                packet.value = fixed(8);
                yield config.isEte() ? Packet.INSTRUMENTATION : reserved(header);
            }
            case 0x0a -> config.isEte() ? Packet.TRANSACTION_START : reserved(header);
            case 0x0b -> config.isEte() ? Packet.TRANSACTION_COMMIT : reserved(header);
            case 0x0c, 0x0d -> {
                int both = in.u8();
                yield cycleCount(
                        cycleThreshold + (both & 15),
                        (both >> 4) + (header == 0x0c ? 1 : config.maxSpeculation() - 15));
            }
            case 0x0e, 0x0f -> {
                long commits = config.cycleCountsCommit() ? number() : 0;
                yield cycleCount(header == 0x0e ? cycleThreshold + number() : 0, commits);
            }
            default -> reserved(header);
        };
    }

    private Packet readExtension() {
        int second = in.u8();
        if (second == 0x03 || second == 0x05) {
            return second == 0x03 ? Packet.DISCARD : Packet.OVERFLOW;
        }
        // More zeros than an A-sync has are padding.
        long zeros = 1;
        int next = second;
        while (next == 0) {
            zeros++;
            if (in.at >= in.safeEnd && !in.slide()) {
                return Packet.END;
            }
            next = in.u8();
        }
        return next == 0x80 && zeros >= EtmConfig.A_SYNC_SIZE - 1 ? Packet.A_SYNC : invalid("zeros that are no A-sync");
    }

    private Packet readTraceInfo() {
        long sections = number();
        packet.flag = (sections & 1) != 0 && (number() & 0x40) != 0;
        if ((sections & 2) != 0) {
            number();
        }
        packet.count = (sections & 4) != 0 ? number() : 0;
        cycleThreshold = (sections & 8) != 0 ? number() : 0;
        if ((sections & 16) != 0) {
            number();
        }
        newest = 0;
        older = 0;
        oldest = 0;
        timestamp = 0;
        return Packet.TRACE_INFO;
    }

    private Packet readTimestamp(boolean hasCycles) {
        boolean goesOn = true;
        for (int shift = 0; goesOn; shift += 7) {
            int next = in.u8();
            long mask = shift == 56 ? 0xff : 0x7f;
            timestamp = (timestamp & ~(mask << shift)) | (next & mask) << shift;
            goesOn = shift < 56 && next >= 0x80;
        }
        // These cycles are counted again by the next cycle count packet.
        if (hasCycles) {
            number();
        }
        packet.value = timestamp;
        return Packet.TIMESTAMP;
    }

    private Packet cycleCount(long cycles, long commits) {
        packet.value = cycles;
        packet.count = config.cycleCountsCommit() ? Math.max(0, commits) : 0;
        return Packet.CYCLE_COUNT;
    }

    private Packet readResolution(int header) {
        packet.atoms = 0;
        packet.flag = header >= 0x2f;
        if (header < 0x2d) {
            return reserved(header);
        } else if (header < 0x30) {
            packet.count = number();
            return header == 0x2d ? Packet.COMMIT : Packet.CANCEL;
        } else if (header < 0x38) {
            // None, E, EE or N.
            int form = header & 3;
            packet.atoms = form == 3 ? 1 : form;
            packet.bits = form == 3 ? 0 : 0b11;
            packet.count = header >> 2 & 1;
        } else {
            packet.atoms = header & 1;
            packet.bits = 1;
            packet.count = (header >> 1 & 3) + 2L;
        }
        return Packet.CANCEL;
    }

    private Packet readException() {
        int info = in.u8();
        packet.count = (info >> 1 & 0x1f) | (info >= 0x80 ? (in.u8() & 0x1f) << 5 : 0);
        packet.flag = (info & 0x41) == 0x40;
        packet.hasAddress = in.peek() != NO_ADDRESS;
        if (!packet.hasAddress) {
            in.at++;
            pushAddress(0);
        } else if (!readFollowingTarget()) {
            in.at++;
            return invalid("an exception with no address");
        }
        return config.isEte() && packet.count == TRANSACTION_FAILED ? Packet.TRANSACTION_FAILURE : Packet.EXCEPTION;
    }

    /** Reads nothing if no address follows. */
    private boolean readFollowingTarget() {
        int start = in.at;
        int header = in.u8();
        if (header == 0x80 || header == 0x81) {
            if (header == 0x81) {
                readContext();
            }
            header = in.u8();
        }
        if (readTarget(header) || readTargetWithContext(header)) {
            return true;
        }
        in.at = start;
        packet.context = null;
        return false;
    }

    private Packet readQ(int header) {
        int form = header & 15;
        switch (form) {
            case 0, 1, 2 -> repeatAddress(form);
            case 5, 6 -> readShortAddress(form == 6);
            case 10, 11 -> readLongAddress(form == 11, false);
            case 12, 15 -> {}
            default -> {
                return reserved(header);
            }
        }
        packet.count = form == 15 ? -1 : number();
        packet.hasAddress = form < 12 || readFollowingTarget();
        return Packet.Q;
    }

    private Packet readSourceAddress(int header) {
        switch (header) {
            case 0xb0, 0xb1, 0xb2 -> repeatAddress(header & 3);
            case 0xb4, 0xb5 -> readShortAddress(header == 0xb5);
            case 0xb6, 0xb7, 0xb8, 0xb9 -> readLongAddress((header & 1) != 0, header >= 0xb8);
            default -> {
                return reserved(header);
            }
        }
        return Packet.SOURCE_ADDRESS;
    }

    private void readContext() {
        int info = in.u8();
        long vmid = (info & 0x40) != 0 && config.vmidBytes() > 0 ? fixed(config.vmidBytes()) : -1;
        long contextId = (info & 0x80) != 0 && config.contextIdBytes() > 0 ? fixed(config.contextIdBytes()) : -1;
        boolean isNonSecure = (info & 0x20) != 0;
        ArmContext.Security security = (info & 0x08) != 0
                ? (isNonSecure ? ArmContext.Security.REALM : ArmContext.Security.ROOT)
                : (isNonSecure ? ArmContext.Security.NS : ArmContext.Security.S);
        packet.context = new ArmContext(info & 3, security, (info & 0x10) != 0, contextId, vmid);
    }

    private void repeatAddress(int age) {
        pushAddress(age == 0 ? newest : age == 1 ? older : oldest);
    }

    private void readShortAddress(boolean isThumb) {
        int shift = isThumb ? 1 : 2;
        int first = in.u8();
        long low = (long) (first & 0x7f) << shift;
        int width = shift + 7;
        if (first >= 0x80) {
            low |= (long) in.u8() << width;
            width += 8;
        }
        pushAddress((newest & -1L << width) | low | (isThumb ? 1 : 0));
    }

    private void readLongAddress(boolean isThumb, boolean isWhole) {
        long first = in.u8() & 0x7f;
        long second = in.u8();
        long low = isThumb ? first << 1 | second << 8 | 1 : first << 2 | (second & 0x7f) << 9;
        low |= (long) in.u8() << 16 | (long) in.u8() << 24;
        pushAddress(low | (isWhole ? fixed(4) << 32 : newest & -1L << 32));
    }

    private void pushAddress(long address) {
        oldest = older;
        older = newest;
        newest = address;
        packet.value = address & -2;
        packet.isThumb = (address & 1) != 0;
    }

    private long fixed(int size) {
        long value = 0;
        for (int i = 0; i < size; i++) {
            value |= (long) in.u8() << (8 * i);
        }
        return value;
    }

    /** Seven bits to a byte, in five bytes at most. */
    private long number() {
        long value = 0;
        int next = 0x80;
        for (int shift = 0; shift < 35 && next >= 0x80; shift += 7) {
            next = in.u8();
            value |= (long) (next & 0x7f) << shift;
        }
        return value;
    }

    private Packet reserved(int header) {
        return invalid("no packet begins with 0x" + Integer.toHexString(header));
    }

    private Packet invalid(String problem) {
        packet.problem = problem;
        return Packet.INVALID;
    }
}
