package dev.pugmark.trace.pt;

import dev.pugmark.trace.flow.TraceBytes;
import java.util.Arrays;

/** Splits a trace into packets, through a window that slides over it. */
final class PacketReader {
    static final int PSB_SIZE = 16;

    /** How far a {@link #lookAhead} can see at least. */
    private static final int MARGIN = 1024;
    /** Zeros after the data, so that a packet can be read before its length is checked. */
    private static final int SLACK = 32;

    /** The packet's main value. For TNT, the bits, of which the oldest is the highest. */
    public long payload;
    /** For TNT the number of bits, for an address its IPBytes, for TMA the fast counter; otherwise see the reader. */
    public int extra;
    /** Whether the packet's IP bit is set, which means that it owns the next FUP. */
    public boolean ownsFup;

    // PathWalker reads the commonest packets by itself.
    byte[] window;
    int at;
    int packetAt;

    private final TraceBytes trace;
    private final PtConfig config;
    private long windowStart;
    private int limit;
    private int slideAt;
    /** The size of a BIP's value inside a block of PEBS data; 0 outside. */
    private int itemSize;

    PacketReader(TraceBytes trace, PtConfig config, long position, int windowSize) {
        this.trace = trace;
        this.config = config;
        window = new byte[(int) Math.min(windowSize + 2L * MARGIN, trace.size() - position) + SLACK];
        fill(position);
    }

    /** Where the last packet began. */
    public long offset() {
        return windowStart + packetAt;
    }

    /** Where the next packet begins. */
    long position() {
        return windowStart + at;
    }

    /** Up to this index of the window, a packet is whole and means what its header says. */
    int plainUntil() {
        return itemSize != 0 ? 0 : Math.min(slideAt, limit - PSB_SIZE);
    }

    /** Makes the last packet the next one again. */
    void unread() {
        at = packetAt;
    }

    /** Makes {@code scout} read on from here, without moving this reader. It sees the end of the window as the end. */
    void lookAhead(PacketReader scout) {
        scout.window = window;
        scout.windowStart = windowStart;
        scout.limit = limit;
        scout.slideAt = Integer.MAX_VALUE;
        scout.at = at;
        scout.itemSize = itemSize;
    }

    PacketReader newScout() {
        return new PacketReader(trace, config, trace.size(), 0);
    }

    /** Moves to the next PSB, or to the end if there is none. */
    boolean synchronize() {
        itemSize = 0;
        int pairs = 0;
        while (true) {
            if (at >= slideAt && pairs == 0) {
                fill(position());
            }
            if (at + 1 < limit && window[at] == 0x02 && window[at + 1] == (byte) 0x82) {
                pairs++;
                at += 2;
            } else if (pairs >= PSB_SIZE / 2) {
                // The packet before can end in the same bytes, so the PSB is the end of the run.
                at -= PSB_SIZE;
                return true;
            } else if (at >= limit) {
                at = limit;
                if (slideAt == Integer.MAX_VALUE) {
                    return false;
                }
                pairs = 0;
            } else {
                pairs = 0;
                at++;
            }
        }
    }

    public Packet next() {
        if (at >= slideAt) {
            fill(position());
        }
        packetAt = at;
        int header = window[at] & 0xff;
        Packet packet;
        if ((header & 1) == 0 && header > 2 && itemSize == 0) {
            extra = 30 - Integer.numberOfLeadingZeros(header);
            payload = header >> 1;
            at++;
            return Packet.TNT_8;
        } else if ((header & 0x1f) == 0x0d) {
            packet = address(Packet.TIP, header);
        } else {
            packet = lessCommon(header);
        }
        if (at > limit || packet == Packet.INVALID) {
            boolean isCut = at > limit;
            at = packetAt;
            return isCut ? Packet.END : Packet.INVALID;
        }
        return packet;
    }

    /** As {@link #next}, but never a PAD. */
    Packet nextUnpadded() {
        while (at < limit && window[at] == 0) {
            if (++at >= slideAt) {
                fill(position());
            }
        }
        return next();
    }

    /** The address in the last TIP or FUP, whose upper bytes may be those of the one before. */
    long expand(long lastAddress) {
        return switch (extra) {
            case 1 -> (lastAddress & ~0xffffL) | payload;
            case 2 -> (lastAddress & ~0xffff_ffffL) | payload;
            case 3 -> payload << 16 >> 16;
            case 4 -> (lastAddress & ~0xffff_ffff_ffffL) | payload;
            default -> payload;
        };
    }

    private Packet lessCommon(int header) {
        if ((header & 3) == 3) {
            return cycles(header);
        }
        at++;
        return switch (header) {
            case 0x00 -> Packet.PAD;
            case 0x59 -> sized(Packet.MTC, 1);
            case 0x19 -> sized(Packet.TSC, 7);
            case 0x02 -> extended(window[at++] & 0xff);
            case 0x99 -> mode();
            case 0xd9 -> trigger();
            default -> withFieldInHeader(header);
        };
    }

    private Packet withFieldInHeader(int header) {
        if ((header & 1) == 0) {
            return insideBlock(header);
        }
        at--;
        return switch (header & 0x1f) {
            case 0x1d -> address(Packet.FUP, header);
            case 0x11 -> address(Packet.TIP_PGE, header);
            case 0x01 -> address(Packet.TIP_PGD, header);
            default -> Packet.INVALID;
        };
    }

    /** {@code extra} of a BIP is the number of its item. */
    private Packet insideBlock(int header) {
        if ((header & 7) == 4) {
            extra = header >> 3;
            return sized(Packet.BIP, itemSize);
        }
        itemSize = 0;
        at--;
        return next();
    }

    private Packet address(Packet packet, int header) {
        extra = header >> 5;
        at++;
        if (packet != Packet.FUP) {
            itemSize = 0;
        }
        return switch (extra) {
            case 0 -> sized(packet, 0);
            case 1 -> sized(packet, 2);
            case 2 -> sized(packet, 4);
            case 3, 4 -> sized(packet, 6);
            case 6 -> sized(packet, 8);
            default -> Packet.INVALID;
        };
    }

    private Packet cycles(int header) {
        long value = header >> 3;
        at++;
        boolean more = (header & 4) != 0;
        if (more && window[at] == 0x02 && window[at + 1] == (byte) 0xf3 && config.has(Erratum.OVF_INSIDE_CYC)) {
            at += 2;
            return Packet.OVF;
        }
        for (int shift = 5; more; shift += 7) {
            if (shift >= 64) {
                return Packet.INVALID;
            }
            int next = window[at++] & 0xff;
            value |= (long) (next >> 1) << shift;
            more = (next & 1) != 0;
        }
        payload = value;
        return Packet.CYC;
    }

    private Packet mode() {
        int value = window[at++] & 0xff;
        payload = value & 0x1f;
        return value >> 5 == 0 ? Packet.MODE_EXEC : value >> 5 == 1 ? Packet.MODE_TSX : Packet.INVALID;
    }

    /** The payload is the triggers that fired, and {@code extra} the instruction count, or -1. */
    private Packet trigger() {
        int flags = window[at] & 0xff;
        int triggers = window[at + 1] & 0xff;
        at += 2;
        ownsFup = (flags & 0x80) != 0;
        extra = (flags & 0x40) == 0 ? -1 : (int) take(2);
        payload = triggers;
        return Packet.TRIG;
    }

    private Packet extended(int opcode) {
        ownsFup = (opcode & 0x80) != 0;
        return switch (opcode) {
            case 0x82 -> psb();
            case 0x23 -> Packet.PSBEND;
            case 0xa3 -> longTnt();
            case 0x43 -> sized(Packet.PIP, 6);
            case 0xc8 -> sized(Packet.VMCS, 5);
            case 0x83 -> Packet.STOP;
            case 0x03 -> sized(Packet.CBR, 2);
            case 0x73 -> alignment();
            case 0xc3 -> window[at++] == (byte) 0x88 ? sized(Packet.MNT, 8) : Packet.INVALID;
            case 0x12, 0x92 -> sized(Packet.PTW, 4);
            case 0x32, 0xb2 -> sized(Packet.PTW, 8);
            case 0x62, 0xe2 -> Packet.EXSTOP;
            case 0xc2 -> sized(Packet.MWAIT, 8);
            case 0x22 -> sized(Packet.PWRE, 2);
            case 0xa2 -> sized(Packet.PWRX, 5);
            case 0x63 -> {
                itemSize = window[at] < 0 ? 4 : 8;
                extra = itemSize;
                payload = take(1) & 0x1f;
                yield Packet.BBP;
            }
            case 0x33, 0xb3, 0xf3 -> {
                itemSize = 0;
                yield opcode == 0xf3 ? Packet.OVF : Packet.BEP;
            }
            case 0x13 -> {
                ownsFup = window[at] < 0;
                extra = window[at++] & 0x1f;
                yield sized(Packet.CFE, 1);
            }
            case 0x53 -> {
                extra = window[at++] & 0x3f;
                yield sized(Packet.EVD, 8);
            }
            default -> Packet.INVALID;
        };
    }

    private Packet psb() {
        itemSize = 0;
        for (int pair = 1; pair < PSB_SIZE / 2; pair++) {
            if (take(2) != 0x8202) {
                return Packet.INVALID;
            }
        }
        return Packet.PSB;
    }

    private Packet longTnt() {
        itemSize = 0;
        payload = take(6);
        extra = 63 - Long.numberOfLeadingZeros(payload);
        return payload == 0 ? Packet.INVALID : Packet.TNT_64;
    }

    /** {@code extra} is -1 where the packet is corrupt. */
    private Packet alignment() {
        long value = take(5);
        payload = value & 0xffff;
        extra = (int) (value >> 24) & 0x1ff;
        if ((value & 0xfe_00ff_0000L) != 0 && config.has(Erratum.CORRUPT_TMA)) {
            extra = -1;
            at++;
        }
        return Packet.TMA;
    }

    private Packet sized(Packet packet, int size) {
        payload = take(size);
        return packet;
    }

    private long take(int size) {
        long value = 0;
        for (int i = size - 1; i >= 0; i--) {
            value = value << 8 | (window[at + i] & 0xff);
        }
        at += size;
        return value;
    }

    private void fill(long position) {
        windowStart = position;
        limit = (int) Math.min(window.length - SLACK, trace.size() - position);
        trace.copyTo(position, window, limit);
        Arrays.fill(window, limit, limit + SLACK, (byte) 0);
        slideAt = position + limit < trace.size() ? limit - MARGIN : Integer.MAX_VALUE;
        at = 0;
        packetAt = 0;
    }
}
