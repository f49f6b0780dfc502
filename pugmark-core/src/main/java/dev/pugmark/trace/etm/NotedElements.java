package dev.pugmark.trace.etm;

import static java.util.Objects.requireNonNull;

import dev.pugmark.trace.flow.FlowBatch;
import dev.pugmark.trace.flow.PacketNote;
import dev.pugmark.trace.flow.PacketNotes;
import org.jspecify.annotations.Nullable;

/** Keeps track, for a listing, of which atom each instruction takes. */
final class NotedElements {
    final PacketNotes notes = new PacketNotes();
    private final UnitConfig config;
    private @Nullable PacketNote atoms;
    private int atomsLeft;

    NotedElements(UnitConfig config) {
        this.config = config;
    }

    void read(FlowBatch batch, Element element, long offset) {
        atomsLeft = 0;
        if (element.kind == Packet.END || element.kind == Packet.SKIPPED || element.kind == Packet.INVALID) {
            return;
        }
        PacketNote note = notes.read(batch, offset, PacketListing.describe(element, config));
        if (element.kind == Packet.ATOMS || element.kind == Packet.INSTRUCTIONS) {
            atoms = note;
            atomsLeft = element.atoms;
        }
    }

    /** Once an atom finds no instruction, neither do the rest of its packet. */
    void useAtom(FlowBatch batch) {
        PacketNote packet = requireNonNull(atoms);
        notes.flushBefore(batch, packet);
        notes.consume(batch, packet, PacketNotes.pointAt(packet.text(), atomsLeft--));
    }

    /** Blocks that are passed on the way to an atom's instruction come after the packets before it, but not after it. */
    void flushOthers(FlowBatch batch) {
        if (atomsLeft > 0) {
            notes.flushBefore(batch, requireNonNull(atoms));
        } else {
            notes.flush(batch);
        }
    }
}
