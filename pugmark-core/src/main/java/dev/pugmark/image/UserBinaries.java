package dev.pugmark.image;

import dev.pugmark.archive.Role;
import dev.pugmark.elf.ElfFile;
import dev.pugmark.elf.Segment;
import dev.pugmark.model.BuildId;
import dev.pugmark.perfdata.PerfData;
import dev.pugmark.records.MmapRecord;
import dev.pugmark.symbols.EmbeddedSymbols;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds the file behind a mapping of a process. A file is used only if nothing speaks against its being the one. */
final class UserBinaries {
    private static final String DELETED = " (deleted)";
    private static final long PAGE_MASK = -4096;

    private final PerfData data;
    private final Places places;
    private final DebugFiles debugFiles;
    private final FileIdentity identity;
    private final Supplier<Map<String, EmbeddedSymbols>> embedded;

    UserBinaries(PerfData data, Places places, DebugFiles debugFiles, Supplier<Map<String, EmbeddedSymbols>> embedded) {
        this.data = data;
        this.places = places;
        this.debugFiles = debugFiles;
        this.identity = new FileIdentity(data);
        this.embedded = embedded;
    }

    /** {@code mmap} is the image's first mapping, and {@code textOffset} gives the file offset of its code. */
    Names find(MmapRecord mmap, @Nullable BuildId id, LongSupplier textOffset) {
        String path = mmap.path().endsWith(DELETED)
                ? mmap.path().substring(0, mmap.path().length() - DELETED.length())
                : mmap.path();
        if (mmap.buildId() == null
                && id != null
                && data.input().archive() == null
                && identity.wasReplacedWhileRecording(path, mmap)) {
            return Names.OfTable.none(
                    "the file was replaced while it was being recorded, and the recording has only the later one's build id."
                            + " Record with pugmark record, which notes and keeps the one that runs");
        }
        Search search = new Search();
        ElfFile elf =
                debugFiles.stores().elf(Role.BINARY, Stores.keyOf(mmap, id), () -> findFile(mmap, path, id, search));
        EmbeddedSymbols stored = embedded.get().get(mmap.path());
        if (elf != null) {
            if (mmap.buildId() == null
                    && id != null
                    && elf.file().name().equals(path)
                    && identity.isOtherFile(path, mmap)) {
                data.remarks()
                        .add(
                                path
                                        + " has the build id that perf noted when it ended, but is not the file that was mapped. If it was replaced during the recording, its names are wrong");
            }
            return debugFiles.namesOf(elf, path, elf::addressOf);
        }
        if (stored != null) {
            long bias =
                    stored.textAddress() - (stored.textOffset() >= 0 ? stored.textOffset() : textOffset.getAsLong());
            return new Names.OfTable(
                    stored.table(),
                    bias,
                    "the symbols stored in the recording do not cover them. Give the binary with --symfs DIR");
        }
        Names fromDebugFile = id == null ? null : fromDebugFileAlone(path, id, textOffset.getAsLong());
        return fromDebugFile != null
                ? fromDebugFile
                : Names.OfTable.none(search.failure("the file was not found")
                        + ". Put the recorded build in a folder and give that with --symfs DIR");
    }

    private @Nullable ElfFile findFile(MmapRecord mmap, String path, @Nullable BuildId id, Search search) {
        ElfFile elf = id != null ? findById(mmap, path, id, search) : findWithoutId(mmap, path, search);
        if (elf == null && path.equals("[vdso]")) {
            elf = ownVdso(mmap, id, search);
        }
        return elf != null || id == null ? elf : debugFiles.stores().fetch(id, "executable", search);
    }

    private @Nullable ElfFile findById(MmapRecord mmap, String path, BuildId id, Search search) {
        List<String> candidates = new ArrayList<>(places.underSymfs(path));
        if (path.startsWith("/")) {
            candidates.add(path);
            candidates.add(insideContainer(mmap, path));
        }
        candidates.addAll(places.caches(id, path.startsWith("[vdso") ? "vdso" : "elf"));
        return search.elf(candidates, Search.mustHave(id));
    }

    private @Nullable ElfFile findWithoutId(MmapRecord mmap, String path, Search search) {
        List<String> given = places.underSymfs(path);
        ElfFile elf = search.elf(given, _ -> null);
        if (elf == null && path.startsWith("/")) {
            String contained = insideContainer(mmap, path);
            String local =
                    !identity.isSameInode(path, mmap) && identity.isSameInode(contained, mmap) ? contained : path;
            elf = search.elf(local, _ -> identity.objection(local, mmap));
            if (elf == null || identity.isSameInode(local, mmap)) {
                return elf;
            }
        }
        if (elf != null) {
            data.remarks().add(elf.file().name() + " is used unchecked: the recording has no build id for it");
        }
        return elf;
    }

    private @Nullable ElfFile ownVdso(MmapRecord mmap, @Nullable BuildId id, Search search) {
        ElfFile vdso = ThisMachine.vdso();
        boolean same = vdso != null
                && (id != null
                        ? Search.mustHave(id).apply(vdso) == null
                        : ThisMachine.isNamedIn(data.header().features())
                                && (mmap.start() >>> 32 != 0) == (vdso.wordSize() == 8));
        if (!same) {
            search.reject("it is not the running kernel's");
        }
        return same ? vdso : null;
    }

    /** A debug file has lost its file offsets, but with one segment of code the mapping can only be that one. */
    private @Nullable Names fromDebugFileAlone(String path, BuildId id, long textOffset) {
        ElfFile debug = debugFiles.withId(id);
        List<Segment> code = debug == null
                ? List.of()
                : debug.segments().stream()
                        .filter(segment -> segment.type() == Segment.LOAD && segment.isExecutable())
                        .toList();
        if (debug == null || code.size() != 1) {
            return null;
        }
        data.remarks()
                .add(path + " was not found; its names are from " + debug.file().name()
                        + ", with the place of its code inferred");
        long bias = (code.getFirst().address() & PAGE_MASK) - textOffset;
        return debugFiles.namesOf(debug, path, offset -> offset + bias).withoutCode();
    }

    private static String insideContainer(MmapRecord mmap, String path) {
        return "/proc/" + mmap.pid() + "/root" + path;
    }
}
