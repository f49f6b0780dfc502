package dev.pugmark.trace.etm;

import org.jspecify.annotations.Nullable;

/**
 * The state in which instructions run.
 *
 * @param level the exception level, or {@link #UNKNOWN_LEVEL}
 * @param contextId -1 if the trace has not given it
 * @param vmid likewise
 */
public record ArmContext(int level, Security security, boolean is64Bit, long contextId, long vmid) {
    /** ETMv3 and PTM do not tell user code from a kernel's. */
    public static final int UNKNOWN_LEVEL = -1;

    /** The security states, by the names that listings use. */
    public enum Security {
        S,
        NS,
        ROOT,
        REALM
    }

    /** With the ids that it leaves out, which have not changed. */
    ArmContext after(@Nullable ArmContext before) {
        return before == null || ((contextId >= 0 || before.contextId < 0) && (vmid >= 0 || before.vmid < 0))
                ? this
                : new ArmContext(
                        level,
                        security,
                        is64Bit,
                        contextId < 0 ? before.contextId : contextId,
                        vmid < 0 ? before.vmid : vmid);
    }

    String describe() {
        return "el=" + hex(level) + " sec=" + security + " bits=" + (is64Bit ? 64 : 32) + " cid=" + hex(contextId)
                + " vmid=" + hex(vmid);
    }

    private static String hex(long id) {
        return id < 0 ? "-" : Long.toHexString(id);
    }
}
