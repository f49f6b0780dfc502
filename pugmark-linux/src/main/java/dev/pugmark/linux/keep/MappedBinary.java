package dev.pugmark.linux.keep;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.FileStamp;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.recording.records.MmapRecord;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An executable mapping of a file, and the ways that may still lead to that file.
 *
 * @param inode of the file; 0 where the kernel gave a build id instead
 * @param mappedBy the latest moment at which it can have been mapped, on the clock of {@link FileStamp}
 */
public record MappedBinary(MmapRecord mmap, long inode, long mappedBy) {
    /** A file that has not been written since it was mapped. Whether it has the mapping's build id is still open. */
    public record Candidate(String path, FileStamp stamp) {}

    /** The folder in /proc that shows a process's memory and files: its own is empty once its main thread has left. */
    public static String folderOf(int pid) {
        String own = "/proc/" + pid;
        if (!Files.exists(Path.of(own, "root"))) {
            for (int tid : KernelFiles.numberedEntries(own + "/task")) {
                if (Files.exists(Path.of("/proc/" + tid, "root"))) {
                    return "/proc/" + tid;
                }
            }
        }
        return own;
    }

    /** What {@code use} makes of the first candidate of which it makes anything. */
    public <T> @Nullable T find(Function<Candidate, @Nullable T> use) {
        String process = folderOf(mmap.pid());
        // The first reaches into a container, and those after the plain path outlive the file's name.
        List<String> ways = new ArrayList<>(List.of(
                process + "/root" + mmap.path(), process + "/map_files/" + range(), mmap.path(), process + "/exe"));
        for (int i = 0; i < ways.size(); i++) {
            FileStamp stamp = FileStamp.of(ways.get(i));
            T found = stamp != null && isAsMapped(stamp, process) && Files.isRegularFile(Path.of(ways.get(i)))
                    ? use.apply(new Candidate(ways.get(i), stamp))
                    : null;
            if (found != null) {
                return found;
            } else if (ways.get(i).endsWith("/exe") && i == ways.size() - 1 && mmap.isDeleted()) {
                KernelFiles.numberedEntries(process + "/fd").forEach(fd -> ways.add(process + "/fd/" + fd));
            }
        }
        return null;
    }

    /** Null unless it is an ELF file with the mapping's build id, if that has one. */
    public @Nullable ElfFile open(Candidate candidate) {
        try {
            ElfFile file = ElfFile.open(Path.of(candidate.path()));
            return hasId(file.buildId()) ? file : null;
        } catch (PugmarkException | InternalError unusable) {
            return null;
        }
    }

    boolean hasId(@Nullable BuildId found) {
        return mmap.buildId() == null || (found != null && found.matches(mmap.buildId()));
    }

    private boolean isAsMapped(FileStamp file, String process) {
        if (inode != 0 && file.inode() != inode) {
            return false;
        }
        // A time in the future is from a file server's clock, and says nothing.
        if (file.changed() <= mappedBy || file.changed() > FileStamp.now()) {
            return true;
        }
        // It was renamed, linked or deleted, or else another file has taken its name or its inode.
        return file.modified() <= mappedBy && file.inode() == inodeNow(process);
    }

    /** 0 if the mapping is gone. */
    private long inodeNow(String process) {
        for (String line : KernelFiles.text(process + "/maps").split("\n", -1)) {
            String[] fields = line.split(" ", 6);
            int dash = line.indexOf('-');
            if (fields.length == 6 && Long.parseUnsignedLong(line, 0, dash, 16) == mmap.start()) {
                return Long.parseUnsignedLong(fields[4]);
            }
        }
        return 0;
    }

    private String range() {
        return Long.toHexString(mmap.start()) + "-" + Long.toHexString(mmap.start() + mmap.length());
    }
}
