package dev.pugmark.counters;

/** How counters are being read. Immutable. */
public final class ReadPath {
    private final boolean isUserMode;
    private final String reason;

    ReadPath(boolean isUserMode, String reason) {
        this.isUserMode = isUserMode;
        this.reason = reason;
    }

    /** {@return true for an instruction in user mode, false for a system call} */
    public boolean isUserMode() {
        return isUserMode;
    }

    /** {@return the instruction in use, or why it cannot be used and what would allow it} */
    public String reason() {
        return reason;
    }

    @Override
    public String toString() {
        return isUserMode ? reason : "a system call: " + reason;
    }
}
