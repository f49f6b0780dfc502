package dev.pugmark.linux.timer;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.host.ProcessMaps;
import dev.pugmark.recording.records.MmapRecord;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;

/** One process's mappings and programs, as /proc shows them from time to time. */
final class TimedProcess {
    /** With no sign of a change, the mappings are read again after this many times as long as that took. */
    private static final int PAUSE_FACTOR = 100;

    private static final int ELF_CLASS = 4;
    private static final int ELF_32 = 1;

    final int pid;
    final int parent;
    private final TimerRecords records;
    private Set<MmapRecord> mappings = Set.of();
    private byte[] text = {};

    /** What the kernel told the program at its start. */
    private byte[] startValues = {};

    private String codeSize = "";
    private long nextReading;
    private volatile boolean is32Bit;
    private volatile int execs;

    TimedProcess(int pid, int parent, TimerRecords records) {
        this.pid = pid;
        this.parent = parent;
        this.records = records;
    }

    boolean is32Bit() {
        return is32Bit;
    }

    /** How often it has been seen to change its program. */
    int execs() {
        return execs;
    }

    /** For a process that the recording's beginning describes. */
    synchronized void takeAsKnown(int tid) {
        if (text.length == 0) {
            read(tid, false);
        }
    }

    /** Says whether it has other code than before. */
    synchronized boolean refreshIfDue(int tid, ThreadStatus status) {
        String size = status.codeSize();
        boolean hasChanged = !size.equals(codeSize);
        if (hasChanged || System.nanoTime() - nextReading > 0) {
            codeSize = size;
            read(tid, true);
        }
        return hasChanged;
    }

    synchronized void refreshUnlessItHas(int tid, long address) {
        for (MmapRecord mapping : mappings) {
            if (mapping.isExecutable() && Long.compareUnsigned(address - mapping.start(), mapping.length()) < 0) {
                return;
            }
        }
        read(tid, true);
    }

    /** Through a thread, as the first one may have ended. */
    private void read(int tid, boolean announces) {
        String folder = "/proc/" + pid + "/task/" + tid;
        long began = System.nanoTime();
        byte[] now = KernelFiles.bytes(folder + "/maps");
        nextReading = began + PAUSE_FACTOR * Math.min(System.nanoTime() - began, 1_000_000);
        if (now.length == 0 || Arrays.equals(now, text)) {
            return;
        }
        byte[] values = KernelFiles.bytes(folder + "/auxv");
        long time = records.now();
        if (!Arrays.equals(values, startValues)) {
            execs = startValues.length == 0 ? execs : execs + 1;
            startValues = values;
            mappings = Set.of();
            is32Bit = isElf32(folder + "/exe");
            // The mappings may be those of the program before.
            now = KernelFiles.bytes(folder + "/maps");
            if (announces) {
                records.named(pid, pid, true, time);
            }
        }
        text = now;
        Set<MmapRecord> known = mappings;
        mappings = new HashSet<>();
        for (MmapRecord mapping : ProcessMaps.parse(pid, new String(now, UTF_8), records.wantsDataMappings())) {
            if ((mapping.isExecutable() || mapping.inode() != 0)
                    && mappings.add(mapping)
                    && announces
                    && !known.contains(mapping)) {
                records.mapped(mapping, time);
            }
        }
    }

    private static boolean isElf32(String path) {
        try (InputStream in = new FileInputStream(path)) {
            byte[] start = in.readNBytes(ELF_CLASS + 1);
            return start.length > ELF_CLASS && start[ELF_CLASS] == ELF_32;
        } catch (IOException unreadable) {
            return false;
        }
    }
}
