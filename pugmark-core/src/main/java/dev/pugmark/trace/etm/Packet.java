package dev.pugmark.trace.etm;

/** The kinds of packet, and of what is found in the place of one. Each says which fields of {@link Element} it sets. */
enum Packet {
    /** {@code atoms} of them in {@code bits}. */
    ATOMS,
    /** Where execution goes on: {@code value}, {@code isThumb}, and perhaps a {@code context}. */
    ADDRESS,
    /** As ADDRESS, of a branch that was taken; those on the way to it were not. */
    SOURCE_ADDRESS,
    /** A {@code context}, or none if it is as before. */
    CONTEXT,
    /** Its number in {@code count}; with {@code hasAddress} the preferred return address, as in ADDRESS. */
    EXCEPTION,
    EXCEPTION_RETURN,
    FUNCTION_RETURN,
    /** {@code count} instructions, or -1, ran by a path that is not told; then, with {@code hasAddress}, as ADDRESS. */
    Q,
    /** Of ETMv3: as ATOMS, but each is one instruction, and says whether that passed its condition. */
    INSTRUCTIONS,
    /** Of PTM: execution went on in a straight line, through the instruction at {@code value}. */
    WAYPOINT,
    /** Of ETMv3 and PTM: as ADDRESS, in an instruction set that is not decoded, as the {@code problem} says. */
    FOREIGN_ADDRESS,
    A_SYNC,
    /** {@code count} elements before it are not committed yet. {@code flag}: inside a transaction. */
    TRACE_INFO,
    TRACE_ON,
    /** {@code value}. */
    TIMESTAMP,
    TIMESTAMP_MARKER,
    /** {@code value} cycles, or 0 if they are not known. It commits {@code count} elements. */
    CYCLE_COUNT,
    /** A bit in {@code value} for each event. */
    EVENT,
    /** {@code value}, written at the exception level {@code count}. */
    INSTRUMENTATION,
    TRANSACTION_START,
    TRANSACTION_COMMIT,
    TRANSACTION_FAILURE,
    /** {@code count} elements. */
    COMMIT,
    /** After atoms as in ATOMS, {@code count} elements are cancelled. {@code flag}: the newest atom left was wrong. */
    CANCEL,
    DISCARD,
    OVERFLOW,
    IGNORE,
    /** No packet: the {@code problem}. */
    INVALID,
    /** No packet: {@code value} bytes of trace were passed over, to reach a synchronisation point. */
    SKIPPED,
    /** No packet: stands for an element from before the start, until that is committed or cancelled. */
    UNSEEN,
    END
}
