package dev.pugmark.machine.image;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.machine.identity.Mapped;
import dev.pugmark.recording.archive.Archive;
import dev.pugmark.recording.archive.Item;
import dev.pugmark.recording.archive.Role;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.records.MmapRecord;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Where files come from besides this machine's folders: the archive that is being read, which is asked first, and
 * debuginfod, which is asked last. It also notes every file that a pass uses, for a new archive. Thread-safe.
 */
public final class Stores {
    private final @Nullable Archive archive;
    private final @Nullable Debuginfod debuginfod;
    private final Findings findings;
    private final Map<String, Item> used = new TreeMap<>();

    Stores(PerfData data) {
        archive = data.input().archive();
        findings = data.findings();
        String urls = System.getenv("DEBUGINFOD_URLS");
        debuginfod = urls == null || urls.isBlank()
                ? null
                : Debuginfod.of(urls, !data.input().isUrgent(), findings);
    }

    /** In an order that does not depend on threads. */
    public synchronized List<Item> used() {
        return List.copyOf(used.values());
    }

    public static boolean isDownload(String file) {
        return Debuginfod.isDownload(file);
    }

    /** What an image's source file is called in an archive. */
    public static String sourceKey(Image image, String name) {
        return image.path() + "\0" + name;
    }

    public @Nullable Path fetchSource(Image image, String name) {
        BuildId id = image.buildId();
        return debuginfod == null || id == null || !name.startsWith("/") ? null : debuginfod.source(id, name);
    }

    /** What a mapped file is called in an archive. */
    static String keyOf(MmapRecord mmap, @Nullable BuildId id) {
        return mmap.path() + "\0" + (id != null ? id.hex() : Long.toString(mmap.inode()));
    }

    /** As above. Archives of version 0.1.0 have only that key, for all files with one path and build id. */
    String keyOf(Mapped mapped) {
        String shared = keyOf(mapped.first(), mapped.id());
        return archive != null && archive.find(Role.BINARY, shared) != null ? shared : shared + "\0" + mapped.variant();
    }

    /** The archive's file if it has one, else the one that {@code search} finds. */
    @Nullable
    MappedFile file(Role role, String key, Supplier<@Nullable MappedFile> search) {
        MappedFile file = archived(role, key);
        file = file != null ? file : search.get();
        if (file != null) {
            note(role, key, file);
        }
        return file;
    }

    @Nullable
    ElfFile elf(Role role, String key, Supplier<@Nullable ElfFile> search) {
        MappedFile file = archived(role, key);
        ElfFile elf = file != null && ElfFile.isElf(file) ? new ElfFile(file) : search.get();
        if (elf != null) {
            note(role, key, elf.file());
        }
        return elf;
    }

    /** {@code part} is debuginfo or executable. */
    @Nullable
    ElfFile fetch(BuildId id, String part, Search search, Function<ElfFile, @Nullable String> objection) {
        if (debuginfod == null) {
            return null;
        }
        search.alsoAsked("debuginfod");
        Path file = debuginfod.elf(id, part);
        return file == null ? null : search.elf(file.toString(), objection);
    }

    boolean isEmptyInArchive(Role role, String key) {
        MappedFile file = archived(role, key);
        return file != null && file.size() == 0;
    }

    synchronized void note(Role role, String key, MappedFile file) {
        used.put(role + key, new Item(role, key, file));
    }

    private @Nullable MappedFile archived(Role role, String key) {
        Archive.Entry entry = archive == null ? null : archive.find(role, key);
        try {
            return entry == null ? null : MappedFile.open(entry.file());
        } catch (PugmarkException e) {
            findings.add(FindingKind.DAMAGED_FILE
                    .about(key, e.getMessage())
                    .remedy(". The archive is damaged; copy it again"));
            return null;
        }
    }
}
