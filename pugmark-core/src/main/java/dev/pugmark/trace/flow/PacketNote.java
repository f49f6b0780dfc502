package dev.pugmark.trace.flow;

/**
 * A packet, as a listing shows it beside the flow.
 *
 * @param offset in its stream
 * @param text its name and values. Of bits that decide several branches, the one that is meant stands in brackets.
 */
public record PacketNote(long offset, String text, Place place) {
    /** Where it belongs, in the first block of the step that has it. */
    public enum Place {
        BEFORE_BLOCK,
        BEFORE_LAST_INSTRUCTION,
        /** The last instruction has consumed it. */
        AT_LAST_INSTRUCTION
    }
}
