package dev.pugmark.linux.ring;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** The layout of {@code struct perf_event_mmap_page}. */
public final class ControlPage {
    public static final int LOCK = 8;
    public static final int INDEX = 12;
    public static final int OFFSET = 16;
    public static final int TIME_ENABLED = 24;
    public static final int TIME_RUNNING = 32;
    public static final int CAPABILITIES = 40;
    public static final int COUNTER_WIDTH = 48;
    public static final int TIME_SHIFT = 50;
    public static final int TIME_MULT = 52;
    public static final int TIME_OFFSET = 56;
    public static final int TIME_ZERO = 64;
    public static final int TIME_CYCLES = 80;
    public static final int TIME_MASK = 88;
    public static final int DATA_HEAD = 1024;
    public static final int DATA_TAIL = 1032;
    public static final int AUX_HEAD = 1056;
    public static final int AUX_TAIL = 1064;
    public static final int AUX_OFFSET = 1072;
    public static final int AUX_SIZE = 1080;

    public static final long CAN_READ_COUNTER = capability(2);
    public static final long HAS_TIME = capability(3);
    public static final long HAS_TIME_ZERO = capability(4);
    public static final long HAS_SHORT_TIME = capability(5);

    private ControlPage() {}

    /** Reads a head: no read of the data can come before it. */
    static long acquire(MemorySegment page, int at) {
        long value = page.get(JAVA_LONG, at);
        VarHandle.acquireFence();
        return value;
    }

    /** Writes a tail: no read of the data can come after it. */
    static void release(MemorySegment page, int at, long value) {
        VarHandle.fullFence();
        page.set(JAVA_LONG, at, value);
    }

    private static long capability(int bit) {
        return 1L << (ByteOrder.nativeOrder() == ByteOrder.LITTLE_ENDIAN ? bit : 63 - bit);
    }
}
