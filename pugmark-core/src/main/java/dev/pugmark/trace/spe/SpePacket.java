package dev.pugmark.trace.spe;

import dev.pugmark.base.bytes.Bytes;
import java.nio.ByteOrder;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Reads the packets of an SPE buffer, as the Arm architecture manual defines them; reused from packet to packet. */
public final class SpePacket {
    /** PADDING, BAD and CUT are one byte that is no packet, one that is not understood, and a packet that lacks its end. */
    enum Kind {
        PADDING,
        END,
        TIMESTAMP,
        ADDRESS,
        COUNTER,
        CONTEXT,
        OPERATION,
        EVENTS,
        DATA_SOURCE,
        BAD,
        CUT
    }

    static final int PC = 0;
    static final int TARGET = 1;
    static final int DATA_VIRTUAL = 2;
    static final int DATA_PHYSICAL = 3;
    static final int PREVIOUS_TARGET = 4;
    static final int LOAD_OR_STORE = 1;
    static final int BRANCH = 2;
    static final long ADDRESS_MASK = -1L >>> 8;

    private static final List<String> EVENTS = List.of(
            "EXCEPTION-GEN",
            "RETIRED",
            "L1D-ACCESS",
            "L1D-REFILL",
            "TLB-ACCESS",
            "TLB-REFILL",
            "NOT-TAKEN",
            "MISPRED",
            "LLC-ACCESS",
            "LLC-REFILL",
            "REMOTE-ACCESS",
            "ALIGNMENT");
    private static final List<String> COUNTERS = List.of(" TOT", " ISSUE", " XLAT");

    private final Bytes bytes;
    private int next;
    int at;
    Kind kind = Kind.PADDING;
    int index;
    long payload;

    /** The stream is little-endian, whatever the kernel is. */
    SpePacket(Bytes buffer) {
        bytes = buffer.withOrder(ByteOrder.LITTLE_ENDIAN);
    }

    /** A line for each packet but padding: its offset in hex, and perf's words for it. */
    public static void list(Bytes buffer, Consumer<String> lines) {
        for (SpePacket packet = new SpePacket(buffer); packet.next(); ) {
            if (packet.kind != Kind.PADDING) {
                lines.accept(Integer.toHexString(packet.at) + " " + packet.describe());
            }
        }
    }

    boolean next() {
        at = next;
        if (at >= bytes.length()) {
            return false;
        }
        int header = bytes.u8(next++);
        index = 0;
        if (header <= 1) {
            kind = header == 0 ? Kind.PADDING : Kind.END;
        } else if ((header & 0xfc) != 0x20) {
            readPayload(header, kindOf(header));
        } else if (next == bytes.length()) {
            kind = Kind.CUT;
        } else {
            readExtended(header, bytes.u8(next));
        }
        return true;
    }

    private void readExtended(int first, int second) {
        if (second == 0) {
            // An alignment packet, of the first revision of the format.
            int alignment = 2 << (first & 0xf);
            kind = Kind.PADDING;
            next = (int) Math.min(bytes.length(), (at + (long) alignment) & -alignment);
        } else if (kindOf(second) == Kind.ADDRESS || kindOf(second) == Kind.COUNTER) {
            next++;
            readPayload(second, kindOf(second));
            index |= (first & 3) << 3;
        } else {
            kind = Kind.BAD;
        }
    }

    private void readPayload(int header, Kind named) {
        kind = named;
        if (named == Kind.BAD) {
            return;
        }
        int size = 1 << (header >> 4 & 3);
        if (!bytes.contains(next, size)) {
            kind = Kind.CUT;
            next = bytes.length();
            return;
        }
        index = header & (named == Kind.ADDRESS || named == Kind.COUNTER ? 7 : 3);
        payload = bytes.unsigned(next, size);
        next += size;
    }

    private static Kind kindOf(int header) {
        return switch (header) {
            case 0x71 -> Kind.TIMESTAMP;
            case 0x42, 0x52, 0x62, 0x72 -> Kind.EVENTS;
            case 0x43, 0x53, 0x63, 0x73 -> Kind.DATA_SOURCE;
            case 0x64, 0x65, 0x66, 0x67 -> Kind.CONTEXT;
            case 0x48, 0x49, 0x4a, 0x4b -> Kind.OPERATION;
            default -> (header & 0xf8) == 0xb0 ? Kind.ADDRESS : (header & 0xf8) == 0x98 ? Kind.COUNTER : Kind.BAD;
        };
    }

    private String describe() {
        return switch (kind) {
            case TIMESTAMP -> "TS " + Long.toUnsignedString(payload);
            case ADDRESS -> describeAddress();
            case COUNTER -> "LAT " + payload + (index < COUNTERS.size() ? COUNTERS.get(index) : " INDEX " + index);
            case CONTEXT -> "CONTEXT 0x" + Long.toHexString(payload) + " el" + (index + 1);
            case OPERATION -> describeOperation();
            case EVENTS ->
                IntStream.range(0, 64)
                        .filter(bit -> (payload >>> bit & 1) != 0)
                        .mapToObj(bit -> bit < EVENTS.size() ? " " + EVENTS.get(bit) : " BIT-" + bit)
                        .collect(Collectors.joining("", "EV", ""));
            case DATA_SOURCE -> "DATA-SOURCE " + payload;
            case PADDING, END, BAD, CUT -> kind.name();
        };
    }

    private String describeAddress() {
        String address = " 0x" + Long.toHexString(payload & ADDRESS_MASK);
        return switch (index) {
            case PC, TARGET, PREVIOUS_TARGET ->
                (index == PC ? "PC" : index == TARGET ? "TGT" : "PBT") + address + " el" + (payload >>> 61 & 3) + " ns="
                        + (payload >>> 63);
            case DATA_VIRTUAL -> "VA 0x" + Long.toHexString(payload);
            case DATA_PHYSICAL ->
                "PA" + address + " ns=" + (payload >>> 63) + " ch=" + (payload >>> 62 & 1) + " pat="
                        + Long.toHexString(payload >>> 56 & 15);
            default -> "ADDRESS " + index + address;
        };
    }

    private String describeOperation() {
        boolean lowBit = (payload & 1) != 0;
        String subclass = " 0x" + Long.toHexString(payload);
        return switch (index) {
            case 0 -> "OTHER" + (payload > 1 ? subclass : lowBit ? " COND-SELECT" : " INSN-OTHER");
            case LOAD_OR_STORE ->
                (lowBit ? "ST" : "LD") + (payload <= 1 ? " GP-REG" : (payload & ~1) == 4 ? " SIMD-FP" : subclass);
            case BRANCH -> "B" + (lowBit ? " COND" : "") + ((payload & 2) != 0 ? " IND" : "");
            default -> "OPERATION" + subclass;
        };
    }
}
