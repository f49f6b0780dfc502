package dev.pugmark.trace.pt;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.trace.flow.Gap;
import dev.pugmark.trace.flow.TraceBytes;
import java.io.OutputStream;
import java.util.List;
import java.util.function.Consumer;

/** Prints packets, one a line: the offset, the name and the values, in hex and parted by tabs. */
final class PacketListing {
    private PacketListing() {}

    static void print(List<PtStream.Segment> segments, PtConfig config, OutputStream out, Consumer<Gap> gaps) {
        TextBuffer text = new TextBuffer();
        for (PtStream.Segment segment : segments) {
            TraceBytes bytes = segment.bytes();
            PacketReader packets = new PacketReader(bytes, config, 0, 1 << 16);
            packets.synchronize();
            for (Packet packet = packets.next(); packet != Packet.END; packet = packets.next()) {
                long offset = bytes.origin() + packets.offset();
                if (packet == Packet.INVALID) {
                    packets.synchronize();
                    long skipped = bytes.origin() + packets.position() - offset;
                    gaps.accept(Gap.at(
                            Gap.Cause.DAMAGE,
                            offset,
                            "these bytes are no packet; " + Numbers.count(skipped, "byte") + " skipped"));
                    continue;
                }
                text.hex(offset, 0).put('\t').put(packet.label());
                printValues(packet, packets, text);
                text.put('\n').flushIfLarge(out);
            }
            if (segment.lossAfter() != null) {
                gaps.accept(Gap.at(Gap.Cause.LOST, bytes.origin() + bytes.size(), segment.lossAfter()));
            } else if (packets.position() < bytes.size()) {
                gaps.accept(Gap.at(
                        Gap.Cause.DAMAGE, bytes.origin() + packets.position(), "the trace ends inside a packet"));
            }
        }
        text.flushTo(out);
    }

    /** In the words of perf's dump, but with whole addresses. */
    static String describe(Packet packet, PacketReader packets, long lastAddress) {
        if (packet == Packet.TIP || packet == Packet.TIP_PGE || packet == Packet.TIP_PGD || packet == Packet.FUP) {
            return packet.title() + (packets.extra == 0 ? "" : " " + Long.toHexString(packets.expand(lastAddress)));
        }
        TextBuffer values = new TextBuffer();
        printValues(packet, packets, values);
        return packet.title() + new String(values.toBytes(), UTF_8).replace('\t', ' ');
    }

    private static void printValues(Packet packet, PacketReader packets, TextBuffer text) {
        long payload = packets.payload;
        int ipBit = packets.ownsFup ? 1 : 0;
        switch (packet) {
            case TNT_8, TNT_64 -> {
                text.put('\t');
                for (int bit = packets.extra - 1; bit >= 0; bit--) {
                    text.put((payload >> bit & 1) != 0 ? 'T' : 'N');
                }
            }
            case TIP, TIP_PGE, TIP_PGD, FUP, BIP, EVD -> put(text, packets.extra, payload);
            case MODE_EXEC ->
                text.put((payload & 1) != 0 ? "\t64" : (payload & 2) != 0 ? "\t32" : "\t16")
                        .put((payload & 4) != 0 ? "\tif" : "");
            case MODE_TSX -> put(text, payload & 1, payload >> 1 & 1);
            case PIP -> put(text, payload >> 1 << 5, payload & 1);
            case VMCS -> put(text, payload << 12);
            case TMA -> put(text, payload, Math.max(packets.extra, 0));
            case BBP -> put(text, payload, packets.extra);
            case CBR -> put(text, payload & 0xff);
            case TSC, MTC, CYC, MNT, PWRE, PWRX -> put(text, payload);
            case MWAIT -> put(text, payload & 0xffff_ffffL, payload >>> 32);
            case PTW -> put(text, payload, ipBit);
            case EXSTOP, BEP -> put(text, ipBit);
            case CFE -> put(text, packets.extra, payload, ipBit);
            case TRIG -> {
                put(text, payload, ipBit);
                if (packets.extra >= 0) {
                    put(text, packets.extra);
                }
            }
            default -> {}
        }
    }

    private static void put(TextBuffer text, long... values) {
        for (long value : values) {
            text.put('\t').hex(value, 0);
        }
    }
}
