package dev.pugmark.trace.coresight;

import dev.pugmark.trace.etm.ArmContext;
import dev.pugmark.trace.etm.StreamBytes;
import dev.pugmark.trace.etm.Transitions;
import dev.pugmark.trace.etm.UnitConfig;
import org.jspecify.annotations.Nullable;

/**
 * Reads the thread's id from the contexts of one segment. A kernel that writes no ids leaves them at 0, which is also the
 * idle thread's; but that one never runs at EL0. Safe for use by many threads.
 */
final class ThreadIds {
    /** How many bytes are read to learn whether ids are written. */
    private static final int REACH = 256 << 10;

    private enum Field {
        /** CONTEXTIDR_EL1, where a kernel at EL1 writes it. */
        CONTEXT_ID,
        /** CONTEXTIDR_EL2, where a kernel at EL2 writes it. The context id is then a guest's. */
        VMID,
        NONE
    }

    final StreamBytes bytes;
    private final UnitConfig config;
    private final Field field;
    private @Nullable Boolean areUnwritten;

    /** With {@code isInVmid} the VMID field holds CONTEXTIDR_EL2. */
    ThreadIds(StreamBytes bytes, UnitConfig config, boolean isInVmid) {
        this.bytes = bytes;
        this.config = config;
        field = isInVmid ? Field.VMID : config.tracesContextId() ? Field.CONTEXT_ID : Field.NONE;
    }

    boolean areTraced() {
        return field != Field.NONE;
    }

    /** Whether the kernel is at EL2, so that there can be guests. */
    boolean areInVmid() {
        return field == Field.VMID;
    }

    /** -1 if the context does not tell. {@code canBeIdle} is false where the event follows a thread. */
    long of(ArmContext context, boolean canBeIdle) {
        long id = fieldOf(context);
        boolean isGuestKernel = areInVmid() && context.level() == 1;
        if (id != 0 || isGuestKernel) {
            return id;
        }
        return context.level() == 0 || !canBeIdle || areUnwritten() ? -1 : 0;
    }

    private long fieldOf(ArmContext context) {
        return field == Field.VMID
                ? context.vmid()
                : field == Field.CONTEXT_ID ? config.threadIn(context.contextId()) : -1;
    }

    private synchronized boolean areUnwritten() {
        if (areUnwritten == null) {
            areUnwritten = reachesEl0WithoutId();
        }
        return areUnwritten;
    }

    private boolean reachesEl0WithoutId() {
        Transitions reader = new Transitions(bytes, config);
        boolean lacksLevels = false;
        while (reader.next(true) != Transitions.Kind.END && reader.offset() < REACH) {
            ArmContext context = reader.context();
            long id = context == null ? -1 : fieldOf(context);
            if (id > 0 || (id == 0 && context != null && context.level() == 0)) {
                return id == 0;
            }
            lacksLevels |= context != null && context.level() == ArmContext.UNKNOWN_LEVEL;
        }
        // Without levels, nothing shows that it is the idle thread that runs all the time.
        return lacksLevels;
    }
}
