package dev.pugmark.trace.pt;

import static java.util.Objects.requireNonNull;

import dev.pugmark.trace.flow.FlowBatch;
import dev.pugmark.trace.flow.PacketNote;
import dev.pugmark.trace.flow.PacketNotes;
import org.jspecify.annotations.Nullable;

/** Keeps track, for a listing, of which packet and which bit each branch takes. */
final class NotedPackets {
    final PacketNotes notes = new PacketNotes();
    private @Nullable PacketNote bits;
    private long lastOffset = -1;
    private int bitsLeft;
    private boolean hasUsedBit;
    private @Nullable PacketNote target;

    /** {@code lastAddress} is what the packet's address is compressed against. */
    void read(FlowBatch batch, Packet packet, PacketReader packets, long offset, long lastAddress) {
        // One that cuts a PSB+ short is read twice.
        if (packet == Packet.END || packet == Packet.INVALID || offset == lastOffset) {
            return;
        }
        lastOffset = offset;
        PacketNote note = notes.read(batch, offset, PacketListing.describe(packet, packets, lastAddress));
        if (packet == Packet.TNT_8 || packet == Packet.TNT_64) {
            bits = note;
            bitsLeft = packets.extra;
            hasUsedBit = false;
        } else if (packet == Packet.TIP || packet == Packet.TIP_PGD) {
            target = note;
        }
    }

    void useBit(FlowBatch batch) {
        PacketNote packet = requireNonNull(bits);
        hasUsedBit = true;
        notes.consume(batch, packet, PacketNotes.pointAt(packet.text(), bitsLeft--));
    }

    void useTarget(FlowBatch batch) {
        PacketNote packet = requireNonNull(target);
        notes.consume(batch, packet, packet.text());
    }

    /** Before a gap: shows the bit that no branch could take. */
    void dropBits(FlowBatch batch) {
        if (bits != null && bitsLeft > 0 && hasUsedBit) {
            notes.read(batch, bits.offset(), PacketNotes.pointAt(bits.text(), bitsLeft));
        }
        hasUsedBit = false;
    }
}
