package dev.pugmark.linux.record;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.sys.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Locale;

/** The clocks that can stamp records: the value of {@code -k}. */
public enum Clock {
    REALTIME(0, "realtime", "real"),
    MONOTONIC(1, "monotonic", "mono"),
    MONOTONIC_RAW(4, "monotonic_raw", "raw"),
    BOOTTIME(7, "boottime", "boot"),
    TAI(11, "tai", "tai");

    private final int id;
    private final String longName;
    private final String shortName;

    Clock(int id, String longName, String shortName) {
        this.id = id;
        this.longName = longName;
        this.shortName = shortName;
    }

    public static Clock parse(String text) {
        String name = text.toLowerCase(Locale.ROOT).replace("clock_", "");
        for (Clock clock : values()) {
            if (name.equals(clock.longName) || name.equals(clock.shortName) || name.equals(String.valueOf(clock.id))) {
                return clock;
            }
        }
        throw new PugmarkException("unknown clock " + text + "; use mono, raw, real, boot or tai");
    }

    int id() {
        return id;
    }

    long now() {
        return this == MONOTONIC ? System.nanoTime() : nanos("clock_gettime");
    }

    long resolution() {
        return nanos("clock_getres");
    }

    private long nanos(String function) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment time = arena.allocate(16, 8);
            Libc.invoke(function, id, time.address());
            return time.get(JAVA_LONG, 0) * 1_000_000_000 + time.get(JAVA_LONG, 8);
        }
    }
}
