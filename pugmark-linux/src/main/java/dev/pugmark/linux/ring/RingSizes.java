package dev.pugmark.linux.ring;

import dev.pugmark.linux.host.Cpus;
import dev.pugmark.linux.host.Permissions;
import dev.pugmark.linux.sys.Limit;

/** Chooses the size of rings. */
public final class RingSizes {
    private static final long LARGEST = 4L << 20;
    private static final long SMALLEST_WANTED = 512L << 10;
    private static final long ALL_RINGS = 64L << 20;

    private RingSizes() {}

    /** The pages for each of {@code rings}: enough to ride out a pause of the JVM, within the locked-memory limit. */
    public static int suggestedPages(int rings, int pageSize) {
        long bytes = Math.clamp(ALL_RINGS / rings, SMALLEST_WANTED, LARGEST);
        long locked = Limit.LOCKED_MEMORY.soft();
        if (locked != Long.MAX_VALUE && !Permissions.current().mayLockAnyMemory()) {
            long allowance = Permissions.setting("perf_event_mlock_kb", 516)
                            * 1024
                            * Cpus.online().size()
                    + locked;
            bytes = Math.min(bytes, allowance / rings - pageSize);
        }
        return Integer.highestOneBit((int) Math.max(1, bytes / pageSize));
    }
}
