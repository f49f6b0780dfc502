package dev.pugmark.trace.etm;

import org.jspecify.annotations.Nullable;

/** What has to be known of a trace unit to read its packets, whichever protocol it speaks. */
public sealed interface UnitConfig permits EtmConfig, Etm3Config {
    /** What it traces that is not decoded; null if there is nothing. */
    @Nullable
    String unsupportedFeature();

    boolean hasTimestamps();

    boolean usesReturnStack();

    /** Whether its context ids are wide enough to hold a thread's id. */
    boolean tracesContextId();

    /** The thread's id that a context id holds; -1 for -1. */
    default long threadIn(long contextId) {
        return contextId;
    }

    /** Whether the VMID field is traced, and is wide enough to hold a thread's id. */
    default boolean tracesVmid() {
        return false;
    }

    /** Whether the VMID field holds CONTEXTIDR_EL2, and not the id of a guest's page tables. */
    default boolean vmidIsContextId() {
        return false;
    }

    /** Whether WFI, WFE and their like get an atom that other instructions do not. */
    default boolean tracesWaits() {
        return false;
    }

    /** The length of an A-sync, which is zeros and then 0x80. */
    int syncSize();

    /** Whether a packet with this header, after an A-sync, lets a decoder start. */
    boolean startsDecoding(int header);
}
