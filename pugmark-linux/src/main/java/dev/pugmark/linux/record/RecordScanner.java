package dev.pugmark.linux.record;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.linux.keep.Keeper;
import dev.pugmark.linux.keep.MappedBinary;
import dev.pugmark.linux.keep.Vdso;
import dev.pugmark.linux.write.TaskRecords;
import dev.pugmark.machine.image.GeneratedCode;
import dev.pugmark.recording.perfdata.WaitNotes;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.MmapRecord;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Looks at records on their way out: counts samples and losses, and tells the keeper of each binary. */
final class RecordScanner {
    private static final int ID_SIZE_FIELD = 40;
    private static final long AUX_TRUNCATED = 1;
    private static final int ID_FIELD = 44;

    private final Keeper keeper;
    private final @Nullable Vdso vdso;
    private @Nullable Vdso narrowVdso;
    private final Set<Integer> processes = new HashSet<>();
    private final Map<Integer, List<MmapRecord>> idle = new HashMap<>();
    private final List<MmapRecord> mapped = new ArrayList<>();
    private final RecordClock clock;
    private final List<RecorderExtension> extensions;
    private final EventAttr tracking;
    private final int pidOffset;
    private final boolean wholeMachine;
    private boolean existing;
    private int lastPid = -1;
    private long traceGaps;
    private long droppedSamples;
    private long lastMappingNanos = System.nanoTime();
    private long samples;
    private long lost;
    private long throttles;

    /** With {@code wholeMachine}, the binaries of a process that ran already are kept only once it is sampled. */
    RecordScanner(
            Keeper keeper,
            RecordClock clock,
            @Nullable Vdso vdso,
            EventAttr tracking,
            List<RecorderExtension> extensions,
            boolean wholeMachine) {
        this.clock = clock;
        this.tracking = tracking;
        this.extensions = extensions;
        // Every sample starts with the header, the identifier if there is one, the address, the ids and the time.
        pidOffset = tracking.samples(SampleType.IDENTIFIER) ? 24 : 16;
        this.wholeMachine = wholeMachine;
        this.keeper = keeper;
        this.vdso = vdso;
    }

    void scan(ByteBuffer records) {
        int end = records.limit();
        int lastSample = -1;
        for (int at = 0; at < end; ) {
            int size = records.getChar(at + 6);
            int type = records.getInt(at);
            if (type == RecordType.SAMPLE) {
                samples++;
                lastSample = at;
                if (wholeMachine && records.getInt(at + pidOffset) != lastPid) {
                    lastPid = records.getInt(at + pidOffset);
                    wake(lastPid);
                }
            } else {
                sideBand(records, at, type, size);
            }
            at += size;
        }
        if (lastSample >= 0) {
            clock.saw(records.getLong(lastSample + pidOffset + Long.BYTES));
        }
        // Only now, as the newest record tells best how long ago the mappings were made.
        for (MmapRecord map : mapped) {
            keeper.add(new MappedBinary(map, map.inode(), clock.latestWallTime(map.time())));
        }
        mapped.clear();
    }

    /** Scans the records made up for what ran before the recording. */
    void scanExisting(ByteBuffer records) {
        existing = true;
        scan(records);
        existing = false;
    }

    long lastMappingNanos() {
        return lastMappingNanos;
    }

    RecordClock clock() {
        return clock;
    }

    long samples() {
        return samples;
    }

    long lost() {
        return lost;
    }

    /** Rises with each record that tells, or may have told, of a stopped trace. */
    long interruptions() {
        return traceGaps + lost;
    }

    /** What the user should know of the data's quality. */
    List<String> remarks() {
        List<String> remarks = new ArrayList<>();
        if (lost > 0) {
            remarks.add(lost + " records were lost, as a ring was full; lower -F, or use larger rings (record -m)");
        }
        if (droppedSamples > 0) {
            remarks.add("the processor dropped " + droppedSamples + " samples; sample less often (-F)");
        }
        if (throttles > 0) {
            remarks.add("the kernel paused sampling " + throttles
                    + " times because the rate was too high; sample less often (-F)");
        }
        if (traceGaps > 0) {
            remarks.add(
                    "the trace has " + traceGaps + " gaps because an AUX area was full; use larger ones (-m ,SIZE)");
        }
        return remarks;
    }

    /** The processes seen to start or to map code, and not yet seen to end. */
    Set<Integer> processes() {
        return processes;
    }

    private void sideBand(ByteBuffer records, int at, int type, int size) {
        if (size < RecordType.HEADER_SIZE) {
            throw new PugmarkException("a ring holds a record of " + size + " bytes, which is a fault of the kernel");
        }
        for (RecorderExtension extension : extensions) {
            extension.saw(records, at);
        }
        switch (type) {
            case RecordType.EVENT_UPDATE -> {
                if (wholeMachine && records.getLong(at + 8) == WaitNotes.UNFINISHED_LOOK) {
                    wake(records.getInt(at + WaitNotes.CONTENT + 16));
                }
            }
            case RecordType.LOST -> lost += records.getLong(at + 16);
            case RecordType.THROTTLE -> throttles++;
            case RecordType.LOST_SAMPLES -> droppedSamples += records.getLong(at + 8);
            case RecordType.AUX -> traceGaps += records.getLong(at + 24) & AUX_TRUNCATED;
            case RecordType.FORK -> {
                processes.add(records.getInt(at + 8));
                if (!existing) {
                    wake(records.getInt(at + 12));
                }
            }
            case RecordType.EXIT -> {
                clock.saw(records.getLong(at + 24));
                if (records.getInt(at + 8) == records.getInt(at + 16)) {
                    processes.remove(records.getInt(at + 8));
                }
            }
            case RecordType.MMAP2 -> mapping(records.slice(at, size).order(records.order()));
            default -> {}
        }
    }

    private void wake(int pid) {
        List<MmapRecord> binaries = idle.remove(pid);
        if (binaries != null) {
            mapped.addAll(binaries);
        }
    }

    private void mapping(ByteBuffer record) {
        long time = record.getLong(tracking.timeOffset(RecordType.MMAP2, record.limit()));
        clock.saw(time);
        MmapRecord map = MmapRecord.read(Bytes.of(record, record.order(), "a ring", 0), time);
        if (map.mode() != Misc.USER || !map.isExecutable()) {
            return;
        }
        processes.add(map.pid());
        for (RecorderExtension extension : extensions) {
            extension.mapped(map);
        }
        if (GeneratedCode.isAnonymous(map.path()) || GeneratedCode.isJitDump(map.path())) {
            return;
        }
        if (map.path().startsWith("/") && !map.path().startsWith("//")) {
            lastMappingNanos = System.nanoTime();
            (existing && wholeMachine ? idle.computeIfAbsent(map.pid(), _ -> new ArrayList<>()) : mapped).add(map);
        }
        Vdso known = map.path().equals(Vdso.NAME) ? vdsoOf(map) : null;
        if (known != null) {
            // The kernel gives its vDSO no build id.
            byte[] id = known.id().bytes();
            int length = Math.min(id.length, TaskRecords.BUILD_ID_SIZE);
            record.putShort(4, (short) (record.getShort(4) | Misc.MMAP_BUILD_ID));
            record.put(ID_SIZE_FIELD, (byte) length).put(ID_FIELD, id, 0, length);
        }
    }

    /** A 32-bit process has another than ours, and makes its system calls through it. */
    private @Nullable Vdso vdsoOf(MmapRecord map) {
        if (map.start() >>> Integer.SIZE != 0) {
            return vdso;
        }
        if (narrowVdso == null && (narrowVdso = Vdso.ofNarrowProcess(map.pid())) != null) {
            keeper.add(narrowVdso);
        }
        return narrowVdso;
    }
}
