package dev.pugmark.linux.ring;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.host.Cpus;
import dev.pugmark.linux.host.Permissions;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.sys.Limit;
import java.util.function.Consumer;

/** Chooses the size of rings. */
public final class RingSizes {
    private static final long LARGEST = 4L << 20;
    private static final long SMALLEST_WANTED = 512L << 10;
    private static final int LARGE_SAMPLES = 4;
    private static final long ALL_RINGS = 64L << 20;

    private static final long MOST_BYTES = 1L << 30;

    private RingSizes() {}

    /** A number of pages, or of bytes with B, K, M or G, rounded up to a power of two pages; 0 for "". */
    public static int parsePages(String text, Consumer<String> remarks) {
        if (text.isEmpty()) {
            return 0;
        }
        int pageSize = Kernel.real().pageSize();
        int unit = "BKMG".indexOf(Character.toUpperCase(text.charAt(text.length() - 1)));
        String digits = unit < 0 ? text : text.substring(0, text.length() - 1);
        long bytes =
                digits.matches("\\d{1,9}") ? Long.parseLong(digits) * (unit < 0 ? pageSize : 1L << (10 * unit)) : 0;
        if (bytes == 0 || bytes > MOST_BYTES) {
            throw new PugmarkException(
                    "-m " + text + " is not a buffer size; give pages (128) or bytes (4M), up to 1G");
        }
        int pages = Integer.highestOneBit(2 * (int) Math.ceilDiv(bytes, pageSize) - 1);
        if ((long) pages * pageSize != bytes) {
            remarks.accept(
                    "-m " + text + " is rounded up to " + pages + " pages, since the kernel takes a power of two");
        }
        return pages;
    }

    /** The pages for each of {@code rings}: enough to ride out a pause of the JVM, within the locked-memory limit. */
    public static int suggestedPages(int rings, int pageSize, boolean forLargeSamples) {
        long bytes = Math.clamp(ALL_RINGS / rings, SMALLEST_WANTED, LARGEST) * (forLargeSamples ? LARGE_SAMPLES : 1);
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
