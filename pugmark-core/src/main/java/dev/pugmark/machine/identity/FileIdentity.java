package dev.pugmark.machine.identity;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.bytes.CacheFolder;
import dev.pugmark.base.bytes.FileStamp;
import dev.pugmark.base.bytes.Lazy;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Fingerprint;
import dev.pugmark.binary.elf.Segment;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.perfdata.Features;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.perfdata.RecorderNotes;
import dev.pugmark.recording.records.MmapRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Whether a file is the one that ran. A build id is only evidence: rewriting tools keep it. So is an inode, which the
 * next link reuses. Each method gives what speaks against the file, or null if nothing does.
 */
public final class FileIdentity {
    private static final String OVERRULE = " (--symfs / uses it all the same)";
    private static final String CHANGED = "has changed since it was mapped";

    private final PerfData data;
    private final Lazy<Boolean> isLocal;
    private final Lazy<RecordingTimes> times;

    public FileIdentity(PerfData data) {
        this.data = data;
        isLocal = Lazy.kept(() -> ThisMachine.isNamedIn(data.header().features()));
        times = Lazy.kept(() -> new RecordingTimes(data));
    }

    /** For a file that the user or a server gave: only its content counts. */
    public @Nullable String againstGiven(ElfFile elf, Mapped mapped) {
        BuildId id = mapped.id();
        Fingerprint print = mapped.print();
        String otherBuild = id == null ? null : againstId(elf, id);
        if (otherBuild != null) {
            return otherBuild;
        } else if (elf.isDebugOnly()) {
            return "is a debug file, without the code";
        } else if (print != null ? Fingerprint.codeOf(elf) == print.code() : !Layout.contradicts(elf, mapped.code())) {
            return CacheFolder.isDamaged(elf.file()) ? "is damaged; recording the program again replaces it" : null;
        }
        return (id == null ? "is another build: " : "has the recorded build id, but was rewritten or linked anew: ")
                + (print != null ? "its code is not the code that ran" : "its segments do not fit the mappings");
    }

    /** For a copy in a recorder's cache. perf's is a link, which changes when the original is overwritten. */
    public @Nullable String againstKept(ElfFile elf, Mapped mapped) {
        FileStamp copy = mapped.print() == null ? FileStamp.of(elf.file().name()) : null;
        boolean isOriginal = copy != null && isSameNumber(copy, mapped.first());
        return isOriginal && isLocal.get() && wasWritten(requireNonNull(copy), mapped.first())
                ? CHANGED
                : againstGiven(elf, mapped);
    }

    /** For the file that is at the recorded path now. */
    public @Nullable String againstPresent(ElfFile elf, Mapped mapped) {
        FileStamp file = FileStamp.of(elf.file().name());
        RecorderNotes.MappedFileNote note = mapped.note();
        Fingerprint print = mapped.print();
        if (note != null && print != null && file != null && file.digest() == note.stamp()) {
            return null;
        }
        String objection = againstGiven(elf, mapped);
        if (objection != null) {
            return objection;
        } else if (print != null) {
            // The same code can have other names, and only a build id says that it has not.
            return mapped.id() != null || elf.file().hash() == print.content() ? null : CHANGED + OVERRULE;
        } else if (mapped.id() == null) {
            return againstUnlabelled(elf.file().name(), file, mapped);
        }
        if (elf.sectionWithContent(".symtab") == null && elf.section(".note.bolt_info") == null) {
            return null; // Stripping also changes a file, and its names then come from one that is checked for itself.
        }
        boolean wasMissed =
                note != null && file != null && isLocal.get() && times.get().isAfter(file.changed(), note.time());
        return wasMissed || (file != null && wasReplaced(elf.file().name(), file, mapped.first()))
                ? "has the recorded build id, but " + CHANGED + ", and tools such as BOLT keep the id" + OVERRULE
                : null;
    }

    /** For a separate debug file, beside the binary whose debug file it is said to be. */
    public static @Nullable String againstDebugFile(ElfFile debugFile, long layout) {
        long own = Fingerprint.layoutOf(debugFile);
        return layout == 0 || own == 0 || own == layout ? null : "describes another layout of the code";
    }

    /** For a debug file that is to stand in for a missing binary. */
    public static @Nullable String againstDebugFileAlone(ElfFile debugFile, Mapped mapped) {
        Fingerprint print = mapped.print();
        List<Segment> code = debugFile.codeSegments();
        if (code.size() != 1 || mapped.code().isEmpty()) {
            return "does not tell where the code was mapped";
        } else if (print != null) {
            return againstDebugFile(debugFile, print.layout());
        }
        return Layout.contradictsSize(code.getFirst(), mapped.code().getFirst())
                ? "describes another layout of the code"
                : null;
    }

    public static @Nullable String againstId(ElfFile elf, BuildId wanted) {
        BuildId found = elf.buildId();
        return found != null && found.matches(wanted)
                ? null
                : "is another build (its id is " + (found == null ? "missing" : found) + ", the recording's " + wanted
                        + ")";
    }

    /** Whether the recorded build id is that of a file which took the place of the one that ran. */
    public boolean hasIdOfSuccessor(Mapped mapped) {
        MmapRecord mmap = mapped.first();
        FileStamp file = mapped.hasLateId() && data.input().archive() == null ? FileStamp.of(mmap.plainPath()) : null;
        if (file == null
                || !wasReplaced(mmap.plainPath(), file, mmap)
                || !times.get().isEndKnown()) {
            return false;
        }
        return !times.get().isAfterEnd(file.changed())
                || (wasWritten(file, mmap) && !times.get().isAfterEnd(file.modified()));
    }

    /** Whether more than a name and a fitting layout speak for a file that passed. */
    public boolean isChecked(ElfFile elf, Mapped mapped) {
        FileStamp file = mapped.id() != null || mapped.print() != null
                ? null
                : FileStamp.of(elf.file().name());
        return file == null
                ? mapped.id() != null || mapped.print() != null
                : file.inode() == mapped.first().inode();
    }

    private @Nullable String againstUnlabelled(String path, @Nullable FileStamp file, Mapped mapped) {
        MmapRecord mmap = mapped.first();
        if (file == null || !(isLocal.get() || isSameNumber(file, mmap))) {
            return "may be another build: the recording has no build id for it, and does not seem to be from this machine"
                    + OVERRULE;
        }
        // Devices cannot be compared: through an overlay or a subvolume, a mapping and its file show different ones.
        if (mmap.inode() != 0 && file.inode() != mmap.inode()) {
            return "is not the file that was mapped, which has been replaced or was in a container" + OVERRULE;
        }
        boolean hasChanged = mapped.note() != null
                || wasWritten(file, mmap)
                || (file.links() == 1 && times.get().isAfter(file.changed(), mmap.time()))
                || isOtherGeneration(path, mmap)
                || differsFromNotedTime(file, mmap);
        return hasChanged ? CHANGED + OVERRULE : null;
    }

    private boolean wasReplaced(String path, FileStamp file, MmapRecord mmap) {
        if (!isLocal.get()) {
            return false;
        } else if (wasWritten(file, mmap)) {
            return true;
        } else if (mmap.inode() == 0 || file.device() != mmap.device()) {
            return false;
        }
        // Another inode that was there all along is in another mount namespace, or on a twin of this machine.
        return file.inode() == mmap.inode()
                ? isOtherGeneration(path, mmap)
                : mmap.isDeleted() || times.get().isAfter(file.changed(), mmap.time());
    }

    /** A time of writing can be set at will, so the time of change must bear it out. */
    private boolean wasWritten(FileStamp file, MmapRecord mmap) {
        return times.get().isAfter(Math.min(file.modified(), file.changed()), mmap.time());
    }

    /** Where times are exact they have told already, and at less cost. */
    private boolean isOtherGeneration(String path, MmapRecord mmap) {
        long generation = mmap.generation() == 0 || times.get().isExact() ? 0 : ThisMachine.generationOf(path);
        return generation != 0 && (int) generation != (int) mmap.generation();
    }

    private record NotedTime(String path, long inode, long modified) {}

    /** Version 0.1.0 noted when each file without a build id had last been written. */
    private boolean differsFromNotedTime(FileStamp file, MmapRecord mmap) {
        for (NotedTime noted : data.header()
                .features()
                .readList(Feature.FILE_STATES, in -> new NotedTime(Features.string(in), in.i64(), in.i64()))) {
            if (noted.inode() == mmap.inode() && noted.path().equals(mmap.path())) {
                return file.modified() != noted.modified();
            }
        }
        return false;
    }

    private static boolean isSameNumber(FileStamp file, MmapRecord mmap) {
        return file.device() == mmap.device() && file.inode() == mmap.inode();
    }
}
