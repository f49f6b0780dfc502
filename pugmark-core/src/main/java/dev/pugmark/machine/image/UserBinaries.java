package dev.pugmark.machine.image;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.CacheFolder;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.binary.dwarf.DebugInfo;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Fingerprint;
import dev.pugmark.machine.identity.FileIdentity;
import dev.pugmark.machine.identity.Mapped;
import dev.pugmark.machine.identity.ThisMachine;
import dev.pugmark.recording.archive.Role;
import dev.pugmark.recording.perfdata.PerfData;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds the file behind a mapping of a process. {@link FileIdentity} judges each candidate. */
final class UserBinaries {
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

    Names find(Mapped mapped) {
        String path = mapped.first().plainPath();
        if (identity.hasIdOfSuccessor(mapped)) {
            // An archive must not offer the successor either, so it gets an empty file.
            debugFiles.stores().note(Role.BINARY, debugFiles.stores().keyOf(mapped), MappedFile.of(Bytes.EMPTY));
            return replaced();
        } else if (debugFiles
                .stores()
                .isEmptyInArchive(Role.BINARY, debugFiles.stores().keyOf(mapped))) {
            return replaced();
        }
        Search search = new Search();
        ElfFile elf =
                debugFiles.stores().elf(Role.BINARY, debugFiles.stores().keyOf(mapped), () -> findFile(mapped, search));
        EmbeddedSymbols stored = embedded.get().get(mapped.first().path());
        if (elf != null) {
            BinaryNames names = debugFiles.namesOf(elf, path, elf::addressOf);
            return stored == null ? names : names.withStored(stored.table());
        }
        long textOffset =
                mapped.code().isEmpty() ? -1 : mapped.code().getFirst().fileOffset();
        if (stored != null) {
            return new Names.OfTable(
                    stored.table(),
                    stored.textAddress() - textOffsetOf(stored, mapped),
                    "the symbols stored in the recording do not cover them. Give the binary with --symfs DIR");
        }
        BuildId id = mapped.id();
        ElfFile debug = id == null ? null : debugFiles.standInFor(mapped, id, new Search());
        return debug != null
                ? fromDebugFileAlone(path, debug, textOffset)
                : Names.OfTable.none(search.failure(FindingKind.UNNAMED, "the file was not found")
                        .remedy(". Put the recorded build in a folder and give that with --symfs DIR"));
    }

    /** Early recordings of simpleperf do not store it, and mark the mappings of data as code too. */
    private static long textOffsetOf(EmbeddedSymbols stored, Mapped mapped) {
        if (stored.textOffset() >= 0 || mapped.code().isEmpty()) {
            return stored.textOffset();
        }
        boolean isMappedAtItsAddress =
                mapped.code().stream().anyMatch(code -> code.fileOffset() == stored.textAddress());
        return isMappedAtItsAddress
                ? stored.textAddress()
                : mapped.code().getFirst().fileOffset();
    }

    private static Names replaced() {
        return Names.OfTable.none(
                "the file was replaced while it was being recorded, and the recording has only the later one's build id."
                        + " Record with pugmark record, which notes and keeps the one that runs");
    }

    private @Nullable ElfFile findFile(Mapped mapped, Search search) {
        String path = mapped.first().plainPath();
        BuildId id = mapped.id();
        Function<ElfFile, @Nullable String> given = elf -> identity.againstGiven(elf, mapped);
        List<String> kept = keptCopies(mapped);
        // A name under --symfs says least, where the recorder has noted which file it was.
        ElfFile elf = mapped.print() == null ? search.elf(places.underSymfs(path), given) : null;
        elf = elf != null ? elf : search.elf(presentFiles(mapped), found -> identity.againstPresent(found, mapped));
        elf = elf != null ? elf : search.elf(kept, found -> identity.againstKept(found, mapped));
        elf = elf != null ? elf : exactCopyUnderSymfs(mapped);
        elf = elf != null ? elf : search.elf(places.underSymfs(path), given);
        if (elf == null && (id != null || mapped.print() != null)) {
            elf = new Search().elf(places.renamed(id), given);
        }
        if (elf == null && path.equals("[vdso]")) {
            return ownVdso(mapped, search);
        } else if (elf == null) {
            return id == null ? null : debugFiles.stores().fetch(id, "executable", search, given);
        } else if (!identity.isChecked(elf, mapped)) {
            data.findings()
                    .add(FindingKind.NAMES_UNSURE.that(
                            elf.file().name(), " is used unchecked: the recording has no build id for it"));
        }
        return fullest(elf, mapped, kept);
    }

    /** Without a build id, a file that only has the same code may have other names. */
    private @Nullable ElfFile exactCopyUnderSymfs(Mapped mapped) {
        Fingerprint print = mapped.print();
        if (print == null || mapped.id() != null) {
            return null;
        }
        Function<ElfFile, @Nullable String> differs = elf -> elf.file().hash() == print.content() ? null : "differs";
        Search search = new Search();
        ElfFile named = search.elf(places.underSymfs(mapped.first().plainPath()), differs);
        return named != null ? named : search.elf(places.renamed(null), differs);
    }

    private static List<String> presentFiles(Mapped mapped) {
        String path = mapped.first().plainPath();
        return path.startsWith("/") ? List.of(path, "/proc/" + mapped.first().pid() + "/root" + path) : List.of();
    }

    private List<String> keptCopies(Mapped mapped) {
        List<String> copies = new ArrayList<>();
        Fingerprint print = mapped.print();
        BuildId id = mapped.id();
        if (print != null) {
            copies.add(BuildIdCache.binary(CacheFolder.defaultFolder(), id, print.content())
                    .toString());
        }
        if (id != null) {
            copies.addAll(places.caches(id, mapped.first().path().startsWith("[vdso") ? "vdso" : "elf"));
        }
        return copies;
    }

    /** A stripped file has the id and the code of the full one, which may be elsewhere. */
    private ElfFile fullest(ElfFile ran, Mapped mapped, List<String> kept) {
        if (DebugInfo.isIn(ran) || (mapped.id() == null && mapped.print() == null)) {
            return ran;
        }
        String path = mapped.first().plainPath();
        List<String> others = new ArrayList<>(places.underSymfs(path));
        if (mapped.id() != null) {
            others.addAll(kept);
            others.addAll(places.renamed(mapped.id()));
            others.addAll(presentFiles(mapped));
        }
        ElfFile best = ran;
        Search search = new Search();
        for (String place : others) {
            ElfFile other = place.equals(ran.file().name()) ? null : search.elf(place, _ -> null);
            if (other != null
                    && fullness(other) > fullness(best)
                    && identity.againstGiven(other, mapped) == null
                    && Fingerprint.codeOf(other) == Fingerprint.codeOf(ran)) {
                best = other;
            }
        }
        return best;
    }

    private static int fullness(ElfFile elf) {
        return (DebugInfo.isIn(elf) ? 2 : 0) + (elf.sectionWithContent(".symtab") != null ? 1 : 0);
    }

    private @Nullable ElfFile ownVdso(Mapped mapped, Search search) {
        boolean isNarrow = mapped.first().start() >>> 32 == 0;
        boolean isHere = ThisMachine.isNamedIn(data.header().features());
        ElfFile vdso =
                isNarrow && isHere ? ThisMachine.narrowVdso(mapped.first().pid()) : null;
        vdso = vdso != null ? vdso : ThisMachine.vdso();
        BuildId id = mapped.id();
        if (vdso != null
                && (id != null
                        ? FileIdentity.againstId(vdso, id) == null
                        : isHere && isNarrow == (vdso.wordSize() == 4))) {
            return vdso;
        }
        search.reject("it is not the running kernel's");
        return id == null ? null : debugFiles.stores().fetch(id, "executable", search, Search.mustHave(id));
    }

    /** A debug file has lost its file offsets, but with one segment of code the mapping can only be that one. */
    private Names fromDebugFileAlone(String path, ElfFile debug, long textOffset) {
        data.findings()
                .add(FindingKind.NAMES_UNSURE
                        .that(path, " was not found")
                        .consequence("; its names are from " + debug.file().name()
                                + ", with the place of its code inferred"));
        long bias = (debug.codeSegments().getFirst().address() & PAGE_MASK) - textOffset;
        return debugFiles.namesOf(debug, path, offset -> offset + bias).withoutCode();
    }
}
