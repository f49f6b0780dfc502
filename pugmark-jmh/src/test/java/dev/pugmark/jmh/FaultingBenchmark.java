package dev.pugmark.jmh;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.sys.Libc;
import java.lang.foreign.MemorySegment;
import org.openjdk.jmh.annotations.Benchmark;

/** A benchmark whose operation makes a known number of page faults. */
public class FaultingBenchmark {
    static final int FAULTS = 100;

    private static final int PAGE = Kernel.real().pageSize();
    private static final MemorySegment MMAP = Libc.function("mmap");

    @Benchmark
    public void touchPages() {
        long length = (long) FAULTS * PAGE;
        MemorySegment memory = Libc.view(Libc.longOrErrno(MMAP, 0, length, 3, 0x22, -1, 0), length);
        for (long at = 0; at < length; at += PAGE) {
            memory.set(JAVA_BYTE, at, (byte) 1);
        }
        Libc.invoke("munmap", memory.address(), length);
    }
}
