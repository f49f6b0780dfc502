package dev.pugmark.trace.flow;

import dev.pugmark.machine.state.Task;

/** What happens between two blocks. Each kind says what its two numbers and its detail are. */
public enum Mark {
    /**
     * The time in nanoseconds, and the cycles since the mark before. It is that of the last instruction of the next
     * block, or of the next mark.
     */
    TIME,
    /** Only at {@link Trace.Depth#PACKETS}: the detail is a {@link PacketNote}. Consumers find it in the next {@link Step}. */
    PACKET,
    /** Orders the streams of a trace that has no times. Consumers never see it. */
    TURN,
    /** The detail is the {@link Task} that runs from here on; the first number is its exception level plus one, or 0. */
    OWNER,
    /** The first number tells the page tables from here on. Consumers never see it. */
    SPACE,
    /** The kernel has left the thread's stack for that of another. */
    SWITCH_OUT,
    /** The thread goes on after such a switch. The first number is 0 if the thread is named, 1 if it is inferred, and 2 if another may have been taken for it. */
    SWITCH_IN,
    /** A {@link Chunk} starts in running code, at an address. Consumers see a {@link #BEGIN}, or nothing. */
    SYNC,
    /** Tracing starts, or goes on after a gap: the address, and the offset in the trace. */
    BEGIN,
    /** The branch that ends the block before switched tracing off. */
    END,
    /** Tracing stopped before an instruction: its address, and where execution went, or 0. */
    INTERRUPTED_END,
    /** An interrupt, a fault or an aborted transaction: the instruction that did not run, and where execution went. */
    INTERRUPT,
    /** The detail is a {@link Gap}. */
    GAP,
    /** The detail is a {@link TraceEvent}. */
    EVENT,
    /** An address that ran, from a decoder that reads no code. */
    ADDRESS,
    /**
     * Only at {@link Trace.Depth#RANGES}: the blocks that follow are one range, whatever branches they hold. Its end, 1 if
     * its last instruction counts as executed, and as the detail what that instruction is called.
     */
    RANGE,
    /** Only at {@link Trace.Depth#RANGES}: the detail is a line for the listing. At {@link Trace.Depth#PACKETS} it only carries packets. */
    NOTE
}
