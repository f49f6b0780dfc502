package dev.pugmark.trace.etm;

import org.jspecify.annotations.Nullable;

/** One packet, or one of the elements in it. {@link Packet} says which fields mean something. */
final class Element {

    Packet kind = Packet.END;
    /** In the bytes that are being read. */
    long offset;

    long value;
    long count;
    /** The oldest atom is the lowest bit; 1 is E. */
    long bits;

    int atoms;
    boolean isThumb;
    boolean hasAddress;
    /** Of an exception: execution had just been sent to its address, so nothing ran before it. */
    boolean flag;

    @Nullable
    ArmContext context;

    /** Whether the context is the one that was given before, so that nothing has to be done about it. */
    boolean repeatsContext;

    String problem = "";

    static Element skipped(long from, long to) {
        Element skipped = new Element();
        skipped.kind = Packet.SKIPPED;
        skipped.offset = from;
        skipped.value = to - from;
        return skipped;
    }

    Element copy() {
        Element copy = new Element();
        copy.kind = kind;
        copy.offset = offset;
        copy.value = value;
        copy.count = count;
        copy.bits = bits;
        copy.atoms = atoms;
        copy.isThumb = isThumb;
        copy.hasAddress = hasAddress;
        copy.flag = flag;
        copy.context = context;
        copy.repeatsContext = repeatsContext;
        copy.problem = problem;
        return copy;
    }

    /** Whether it tells of instructions that ran. */
    boolean advances() {
        return kind == Packet.ATOMS
                || kind == Packet.EXCEPTION
                || kind == Packet.Q
                || kind == Packet.SOURCE_ADDRESS
                || kind == Packet.INSTRUCTIONS
                || kind == Packet.WAYPOINT;
    }

    /** Whether nothing after it can be decoded until the next synchronisation point. */
    boolean breaksOff() {
        return kind == Packet.INVALID || kind == Packet.OVERFLOW || kind == Packet.DISCARD;
    }
}
