package dev.pugmark.linux.doctor;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.pugmark.PugmarkException;
import dev.pugmark.counters.Counters;
import dev.pugmark.counters.Counts;
import dev.pugmark.counters.ReadPath;
import dev.pugmark.counters.Sampler;
import dev.pugmark.linux.open.OpenRefusedException;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.sys.Libc;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The checks that measure the calling thread, through the library's API. */
final class ThreadChecks {
    private static final int PAGES = 512;
    private static final int ROUNDS = 5;
    private static final long SPIN_NANOS = 20_000_000;
    private static final int PROT_READ_WRITE = 3;
    private static final int MAP_PRIVATE_ANONYMOUS = 0x22;
    private static final int NO_HUGE_PAGES = 15;
    private static final long FRAME_NUMBER = (1L << 55) - 1;

    private ThreadChecks() {}

    /** The JVM has faults of its own, so the quietest round counts. */
    static Outcome softwareCounter() {
        long fewest = Long.MAX_VALUE;
        try (Counters counters = Counters.open("minor-faults:u")) {
            for (int round = 0; round < ROUNDS; round++) {
                try (Arena arena = Arena.ofConfined()) {
                    MemorySegment pages = freshPages(arena);
                    fewest = Math.min(
                            fewest, counters.measure(() -> touch(pages)).get(0).value());
                }
            }
        }
        return Outcome.of(
                fewest >= PAGES && fewest <= PAGES + PAGES / 50, fewest + " faults for " + PAGES + " new pages");
    }

    /** On arm64 cycles have a counter of their own, and instructions take a general one. */
    static Outcome userModeReads() {
        List<String> details = new ArrayList<>();
        for (String event : List.of("cycles:u", "instructions:u")) {
            Outcome outcome;
            try (Counters counters = Counters.open(event)) {
                outcome = compareReads(counters);
            } catch (OpenRefusedException e) {
                outcome = Outcome.absent(e.diagnosis());
            }
            if (outcome.verdict() == Outcome.Verdict.FAIL) {
                return Outcome.of(false, event + " " + outcome.detail());
            }
            if (outcome.verdict() == Outcome.Verdict.PASS) {
                details.add(event + " " + outcome.detail());
            } else if (details.isEmpty()) {
                return outcome;
            }
        }
        return Outcome.of(true, String.join("; ", details));
    }

    /** Only a system call reads a paused counter. A direct read must lie between two of those, and near the later. */
    private static Outcome compareReads(Counters counters) {
        double nearest = 1;
        Counts direct = counters.read();
        ReadPath path = counters.readPath();
        if (!path.isUserMode()) {
            return Outcome.absent(path.reason());
        }
        for (int round = 0; round < ROUNDS; round++) {
            counters.pause();
            long before = counters.read().get(0).counted();
            counters.resume();
            for (long end = System.nanoTime() + SPIN_NANOS; System.nanoTime() < end; ) {
                counters.readInto(direct);
            }
            counters.readInto(direct);
            counters.pause();
            long after = counters.read().get(0).counted();
            long read = direct.get(0).counted();
            if (read < before || read > after || after == before) {
                return Outcome.of(
                        false,
                        path.reason() + " gave " + read + ", between system calls that gave " + before + " and "
                                + after);
            }
            nearest = Math.min(nearest, (double) (after - read) / (after - before));
        }
        return Outcome.of(
                nearest < 0.02,
                String.format(Locale.ROOT, "%s is within %.2f%% of a system call", path.reason(), 100 * nearest));
    }

    static Outcome physicalAddresses() throws IOException {
        Map<Long, Long> sampled = new ConcurrentHashMap<>();
        int pageSize = Kernel.real().pageSize();
        try (Arena arena = Arena.ofConfined();
                RandomAccessFile pageMap = new RandomAccessFile("/proc/self/pagemap", "r")) {
            MemorySegment pages = freshPages(arena);
            try (Sampler _ = Sampler.of("minor-faults:u")
                    .period(1)
                    .dataAddresses()
                    .physicalAddresses()
                    .ringPages(32)
                    .start(sample -> sampled.put(
                            sample.dataAddress().orElse(0),
                            sample.physicalAddress().orElse(0)))) {
                touch(pages);
            }
            ByteBuffer entries = ByteBuffer.allocate(Long.BYTES * PAGES).order(ByteOrder.nativeOrder());
            pageMap.seek(pages.address() / pageSize * Long.BYTES);
            pageMap.readFully(entries.array());
            if ((entries.getLong(0) & FRAME_NUMBER) == 0) {
                return Outcome.absent("only CAP_SYS_ADMIN may see the page map; run this with sudo");
            }
            int same = 0;
            for (long at = 0; at < pages.byteSize(); at += pageSize) {
                same += sampled.getOrDefault(pages.address() + at, 0L) == (entries.getLong() & FRAME_NUMBER) * pageSize
                        ? 1
                        : 0;
            }
            // The kernel may move a page meanwhile.
            return Outcome.of(same >= PAGES - PAGES / 50, same + " of " + PAGES + " equal the page map's");
        } catch (FileNotFoundException e) {
            return Outcome.absent("this kernel shows no page map");
        }
    }

    @SuppressWarnings("restricted")
    private static MemorySegment freshPages(Arena arena) {
        long length = (long) PAGES * Kernel.real().pageSize();
        long start = Libc.longOrErrno(Libc.function("mmap"), 0, length, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS, -1, 0);
        if (start < 0) {
            throw new PugmarkException("cannot map memory: " + Errno.describe((int) -start));
        }
        Libc.invoke("madvise", start, length, NO_HUGE_PAGES);
        return MemorySegment.ofAddress(start).reinterpret(length, arena, _ -> Libc.invoke("munmap", start, length));
    }

    private static void touch(MemorySegment pages) {
        for (long at = 0; at < pages.byteSize(); at += pages.byteSize() / PAGES) {
            pages.set(JAVA_BYTE, at, (byte) 1);
        }
    }
}
