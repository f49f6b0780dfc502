package dev.pugmark.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.open.Diagnosis;
import dev.pugmark.linux.open.Target;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.sys.Libc;
import dev.pugmark.testkit.Prerequisites;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;

/** What tests on the real kernel need. */
public final class Live {
    private Live() {}

    public static void requirePerfEvents() {
        Prerequisites.require(
                System.getProperty("os.name").equals("Linux")
                        && Diagnosis.probe(Kernel.real(), EventSpec.dummy(), Target.CALLER) == 0,
                "perf_event_open is not allowed here");
    }

    /** Makes exactly {@code pages} minor faults, and gives the address of the first page, now unmapped. */
    public static long touchPages(int pages) {
        int size = Kernel.real().pageSize();
        long length = (long) pages * size;
        long start = Libc.longOrErrno(Libc.function("mmap"), 0, length, 3, 0x22, -1, 0);
        int noHugePages = 15;
        Libc.invoke("madvise", start, length, noHugePages);
        MemorySegment memory = Libc.view(start, length);
        for (long at = 0; at < length; at += size) {
            memory.set(JAVA_BYTE, at, (byte) 1);
        }
        Libc.invoke("munmap", start, length);
        return start;
    }

    /** The descriptors and mappings of perf events that this process holds. */
    public static long heldResources() throws IOException {
        long held = Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains("[perf_event]"))
                .count();
        for (int fd : KernelFiles.numberedEntries("/proc/self/fd")) {
            Path link = Path.of("/proc/self/fd/" + fd);
            held += Files.exists(link)
                            && Files.readSymbolicLink(link).toString().matches(".*\\[(perf_event|eventfd)]")
                    ? 1
                    : 0;
        }
        return held;
    }
}
