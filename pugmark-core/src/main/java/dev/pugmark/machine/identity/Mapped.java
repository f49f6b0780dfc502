package dev.pugmark.machine.identity;

import static java.util.Objects.requireNonNull;

import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.Fingerprint;
import dev.pugmark.recording.perfdata.BuildIdEntry;
import dev.pugmark.recording.perfdata.Header;
import dev.pugmark.recording.perfdata.RecorderNotes;
import dev.pugmark.recording.records.MmapRecord;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** One file as a recording shows it: its mappings in the first process that had it, and what was noted of it. */
public final class Mapped {
    private static final int MOST_MAPPINGS = 16;

    private final MmapRecord first;
    private final Header header;
    private final RecorderNotes.@Nullable MappedFileNote exception;
    private final @Nullable BuildId id;
    private final List<MmapRecord> code = new CopyOnWriteArrayList<>();

    public Mapped(MmapRecord first, Header header) {
        this.first = first;
        this.header = header;
        exception = header.notes().exceptionFor(first);
        RecorderNotes.MappedFileNote note = note();
        id = first.buildId() != null ? first.buildId() : note != null ? note.id() : listedId();
    }

    /** Equal for the mappings of one file. */
    public static List<Object> keyOf(MmapRecord mmap, Header header) {
        RecorderNotes.MappedFileNote own = header.notes().exceptionFor(mmap);
        return List.of(
                mmap.path(),
                mmap.buildId() == null ? mmap.generation() : mmap.buildId(),
                mmap.inode(),
                own == null ? -1 : own.stamp());
    }

    public void add(MmapRecord mmap) {
        if (mmap.isExecutable()
                && code.size() < MOST_MAPPINGS
                && code.stream().noneMatch(earlier -> isCopyOf(earlier, mmap))
                && (code.isEmpty() || code.getFirst().pid() == mmap.pid())) {
            code.add(mmap);
        }
    }

    /** V8 maps a part of its program's code again, near the code that it makes. No loader would put it there. */
    private static boolean isCopyOf(MmapRecord earlier, MmapRecord later) {
        return later.length() < earlier.length()
                && later.fileOffset() >= earlier.fileOffset()
                && later.fileOffset() + later.length() <= earlier.fileOffset() + earlier.length()
                && later.start() - later.fileOffset() != earlier.start() - earlier.fileOffset();
    }

    public MmapRecord first() {
        return first;
    }

    public List<MmapRecord> code() {
        return code;
    }

    public @Nullable BuildId id() {
        return id;
    }

    /** Whether the id is only from the header's list, which perf takes from the files as they are at the end. */
    boolean hasLateId() {
        return id != null && first.buildId() == null && note() == null;
    }

    public @Nullable Fingerprint print() {
        RecorderNotes.MappedFileNote note = note();
        return note == null ? null : note.print();
    }

    /** What tells it from the recording's other files with its path and build id. */
    public String variant() {
        Fingerprint print = print();
        return print != null ? Long.toHexString(print.content()) : first.inode() + "." + first.generation();
    }

    RecorderNotes.@Nullable MappedFileNote note() {
        return exception != null ? exception : header.notes().usualFor(first);
    }

    /** Null also if the header gives the path several, as for containers: it does not say which is whose. */
    private @Nullable BuildId listedId() {
        BuildId listed = header.buildIdOf(first.path());
        for (BuildIdEntry entry : listed == null ? List.<BuildIdEntry>of() : header.buildIds()) {
            if (entry.path().equals(first.path()) && !entry.id().matches(requireNonNull(listed))) {
                return null;
            }
        }
        return listed;
    }
}
