package dev.pugmark.linux.sys;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The resource limits that matter to counting. */
public enum Limit {
    OPEN_FILES(7),
    LOCKED_MEMORY(8);

    private final int number;

    Limit(int number) {
        this.number = number;
    }

    /** The limit in force; {@code Long.MAX_VALUE} if there is none. */
    public long soft() {
        return read(0);
    }

    public long hard() {
        return read(1);
    }

    /** Sets the limit in force, and says whether that worked. */
    public boolean setSoft(long value) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment limits = arena.allocate(16, 8);
            Libc.invoke("getrlimit", number, limits.address());
            limits.set(JAVA_LONG, 0, value == Long.MAX_VALUE ? -1 : value);
            return Libc.invoke("setrlimit", number, limits.address()) == 0;
        }
    }

    private long read(int field) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment limits = arena.allocate(16, 8);
            Libc.invoke("getrlimit", number, limits.address());
            long value = limits.get(JAVA_LONG, field * 8L);
            return value < 0 ? Long.MAX_VALUE : value;
        }
    }
}
