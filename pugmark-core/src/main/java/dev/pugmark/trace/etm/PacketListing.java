package dev.pugmark.trace.etm;

import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.trace.flow.Gap;
import java.io.OutputStream;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;

/** Prints the packets of a stream, one a line, each after its offset. One of ETMv3 or PTM can take several lines. */
final class PacketListing {
    private static final int WINDOW_SIZE = 32 << 10;

    private PacketListing() {}

    static void print(List<EtmSegment> segments, UnitConfig config, OutputStream out, Consumer<Gap> gaps) {
        TextBuffer text = new TextBuffer();
        for (EtmSegment segment : segments) {
            Window in = new Window(segment.bytes(), 0, WINDOW_SIZE, config.syncSize());
            boolean isSynchronised = in.findSync();
            if (in.skippedTrace() && !segment.startsAnywhere()) {
                gaps.accept(Gap.at(
                        Gap.Cause.LOST,
                        segment.origin(),
                        Numbers.count(in.position(), "byte") + " before a synchronisation point cannot be decoded"));
            }
            Elements packets = Elements.raw(in, config, 0);
            for (Element packet = packets.next();
                    isSynchronised && packet.kind != Packet.END;
                    packet = packets.next()) {
                long offset = segment.origin() + packet.offset;
                if (packet.kind == Packet.INVALID) {
                    gaps.accept(Gap.at(Gap.Cause.DAMAGE, offset, packet.problem));
                    isSynchronised = in.findSync();
                } else {
                    text.hex(offset, 16)
                            .put("  ")
                            .put(describe(packet, config))
                            .put('\n')
                            .flushIfLarge(out);
                }
            }
            if (segment.lossAfter() != null) {
                gaps.accept(Gap.at(
                        Gap.Cause.LOST, segment.origin() + segment.bytes().size(), segment.lossAfter()));
            }
        }
        text.flushTo(out);
    }

    static String describe(Element packet, UnitConfig config) {
        return packet.kind == Packet.TRACE_INFO && config instanceof Etm3Config
                ? "i-sync"
                : packet.kind.name().toLowerCase(Locale.ROOT).replace('_', '-') + detailsOf(packet.kind, packet);
    }

    private static String detailsOf(Packet kind, Element packet) {
        return switch (kind) {
            case ATOMS, INSTRUCTIONS -> " " + Atoms.spell(packet.bits, packet.atoms);
            case ADDRESS, SOURCE_ADDRESS, WAYPOINT, FOREIGN_ADDRESS -> addressOf(packet);
            case CONTEXT -> packet.context == null ? " unchanged" : " " + packet.context.describe();
            case EXCEPTION -> " " + Long.toHexString(packet.count) + (packet.hasAddress ? addressOf(packet) : "");
            case Q -> " " + (packet.count < 0 ? "?" : packet.count) + (packet.hasAddress ? addressOf(packet) : "");
            case TRACE_INFO -> " speculation=" + packet.count + (packet.flag ? " in-transaction" : "");
            case TIMESTAMP, EVENT -> " " + Long.toHexString(packet.value);
            case CYCLE_COUNT -> " " + packet.value + (packet.count == 0 ? "" : " commit=" + packet.count);
            case INSTRUMENTATION -> " el=" + packet.count + " " + Long.toHexString(packet.value);
            case COMMIT -> " " + packet.count;
            case CANCEL ->
                " " + packet.count + (packet.flag ? " mispredict" : "")
                        + (packet.atoms == 0 ? "" : " after " + Atoms.spell(packet.bits, packet.atoms));
            default -> "";
        };
    }

    private static String addressOf(Element packet) {
        return " " + Long.toHexString(packet.value) + (packet.isThumb ? " T32" : "")
                + (packet.context == null ? "" : " " + packet.context.describe());
    }
}
