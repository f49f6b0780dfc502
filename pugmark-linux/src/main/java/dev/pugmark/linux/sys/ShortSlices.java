package dev.pugmark.linux.sys;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.pugmark.binary.arch.SystemCallNames;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** For a thread that looks at others, and must get a CPU when it is due and not when they have done. */
public final class ShortSlices {
    private static final int SIZE = 48;
    private static final int RUNTIME = 24;
    private static final long SHORTEST_SLICE = 100_000;
    private static final int ORDINARY_POLICY = 0;

    private ShortSlices() {}

    /** Since Linux 6.12, the calling thread then preempts at once when it wakes. It gets no larger share. */
    public static void ask() {
        SystemCallNames calls = SystemCallNames.of(Platform.current().architecture());
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attr = arena.allocate(SIZE, Long.BYTES);
            if (Libc.invoke("syscall", calls.numberOf("sched_getattr"), 0, attr.address(), SIZE, 0) == 0
                    && attr.get(JAVA_INT, 4) == ORDINARY_POLICY) {
                attr.set(JAVA_LONG, RUNTIME, SHORTEST_SLICE);
                Libc.invoke("syscall", calls.numberOf("sched_setattr"), 0, attr.address(), 0);
            }
        }
    }
}
