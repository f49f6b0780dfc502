package dev.pugmark.trace.flow;

import java.util.ArrayList;
import java.util.List;

/** The packets that a decoder has read, until the flow reaches the place at which they take effect. */
public final class PacketNotes {
    private static final int MOST_WAITING = 256;

    private final List<PacketNote> waiting = new ArrayList<>();

    /** Returns what {@link #consume} takes. */
    public PacketNote read(FlowBatch batch, long offset, String text) {
        if (waiting.size() >= MOST_WAITING) {
            deliver(batch);
        }
        PacketNote note = new PacketNote(offset, text, PacketNote.Place.BEFORE_BLOCK);
        waiting.add(note);
        return note;
    }

    /** The last instruction of the next block uses a packet, or the part of it that {@code text} shows. */
    public void consume(FlowBatch batch, PacketNote packet, String text) {
        waiting.remove(packet);
        for (PacketNote other : waiting) {
            write(batch, new PacketNote(other.offset(), other.text(), PacketNote.Place.BEFORE_LAST_INSTRUCTION));
        }
        waiting.clear();
        write(batch, new PacketNote(packet.offset(), text, PacketNote.Place.AT_LAST_INSTRUCTION));
    }

    /** Those that wait come before whatever is written next. */
    public void flush(FlowBatch batch) {
        waiting.forEach(note -> write(batch, note));
        waiting.clear();
    }

    /** As {@link #flush}, for those that were read before one of them. */
    public void flushBefore(FlowBatch batch, PacketNote packet) {
        List<PacketNote> earlier = waiting.subList(0, Math.max(0, waiting.lastIndexOf(packet)));
        earlier.forEach(note -> write(batch, note));
        earlier.clear();
    }

    /** As {@link #flush}, where nothing may follow to carry them. */
    public void deliver(FlowBatch batch) {
        if (!waiting.isEmpty()) {
            flush(batch);
            batch.mark(Mark.NOTE, 0, 0, "");
        }
    }

    public void clear() {
        waiting.clear();
    }

    /** The text with brackets around one character, which is counted from its end. */
    public static String pointAt(String text, int fromEnd) {
        int at = text.length() - fromEnd;
        return text.substring(0, at) + "[" + text.charAt(at) + "]" + text.substring(at + 1);
    }

    private static void write(FlowBatch batch, PacketNote note) {
        batch.mark(Mark.PACKET, 0, 0, note);
    }
}
