package dev.pugmark.machine.image;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.binary.dwarf.DebugInfo;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Fingerprint;
import dev.pugmark.binary.symbols.SymbolTable;
import dev.pugmark.machine.identity.FileIdentity;
import dev.pugmark.machine.identity.Mapped;
import dev.pugmark.recording.archive.Role;
import java.io.IOException;
import java.nio.ByteOrder;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/** Finds the separate debug file of a binary, and the file that dwz moved the shared part of that to. */
final class DebugFiles {
    private final Places places;
    private final Stores stores;
    private final Findings findings;

    DebugFiles(Places places, Stores stores, Findings findings) {
        this.stores = stores;
        this.places = places;
        this.findings = findings;
    }

    /** The names of a binary. {@code addresses} turns a {@link Location}'s offset into a link-time address. */
    BinaryNames namesOf(ElfFile elf, String recordedPath, LongUnaryOperator addresses) {
        Search search = new Search();
        boolean complete = DebugInfo.isIn(elf) && elf.sectionWithContent(".symtab") != null;
        ElfFile debugFile = complete ? null : debugFileOf(elf, recordedPath, search);
        return new BinaryNames(
                recordedPath,
                new Binary(
                        elf,
                        debugFile,
                        withDwarf -> new DebugInfo(
                                withDwarf,
                                supplementOf(withDwarf),
                                new SplitSearch(elf, recordedPath, places, stores, findings)),
                        findings),
                true,
                addresses,
                search::places,
                SymbolTable.EMPTY);
    }

    Stores stores() {
        return stores;
    }

    /** For a binary that is itself missing. */
    @Nullable
    ElfFile standInFor(Mapped mapped, BuildId id, Search search) {
        Function<ElfFile, @Nullable String> objection =
                found -> againstCandidate(found, id, FileIdentity.againstDebugFileAlone(found, mapped));
        ElfFile found = stores.elf(Role.DEBUG, id.hex(), () -> {
            ElfFile local = search.elf(places.debugFiles(id), objection);
            // Any file with code has been turned down as the binary already.
            local = local != null
                    ? local
                    : new Search()
                            .elf(places.renamed(id), elf -> elf.isDebugOnly() ? objection.apply(elf) : "has code");
            return local != null ? local : stores.fetch(id, "debuginfo", search, objection);
        });
        return found == null || objection.apply(found) != null ? null : found;
    }

    private static @Nullable String againstCandidate(ElfFile found, BuildId id, @Nullable String againstLayout) {
        // A link may name the binary itself.
        if (found.sectionWithContent(".symtab") == null && !DebugInfo.isIn(found)) {
            return "has no debug information";
        }
        String otherBuild = FileIdentity.againstId(found, id);
        return otherBuild != null ? otherBuild : againstLayout;
    }

    /** A whole binary can serve as the debug file of its stripped twin, if their code is the same. */
    private static @Nullable String againstDebugFileOf(ElfFile elf, BuildId id, ElfFile found) {
        String objection = againstCandidate(found, id, FileIdentity.againstDebugFile(found, Fingerprint.layoutOf(elf)));
        boolean hasOtherCode = objection == null
                && !found.isDebugOnly()
                && !elf.isDebugOnly()
                && !elf.content(".text")
                        .asBuffer()
                        .equals(found.content(".text").asBuffer());
        return hasOtherCode ? "has other code" : objection;
    }

    /** What a binary's debug file is called in an archive. Without a build id it is the link, with its checksum. */
    private static String keyOf(ElfFile elf) {
        BuildId id = elf.buildId();
        Bytes link = elf.content(".gnu_debuglink");
        return id != null ? id.hex() : link.length() <= 4 ? "" : link.string(0) + " " + link.u32(link.length() - 4);
    }

    private @Nullable ElfFile debugFileOf(ElfFile elf, String recordedPath, Search search) {
        ElfFile found = stores.elf(Role.DEBUG, keyOf(elf), () -> findOrFetch(elf, recordedPath, search));
        BuildId id = elf.buildId();
        // An archive has one debug file for each id, and may have several binaries with it.
        return found == null || id == null || againstDebugFileOf(elf, id, found) == null ? found : null;
    }

    private @Nullable ElfFile findOrFetch(ElfFile elf, String recordedPath, Search search) {
        ElfFile local = find(elf, recordedPath, search);
        BuildId id = elf.buildId();
        return local != null || id == null
                ? local
                : stores.fetch(id, "debuginfo", search, found -> againstDebugFileOf(elf, id, found));
    }

    private @Nullable ElfFile find(ElfFile elf, String recordedPath, Search search) {
        BuildId id = elf.buildId();
        Bytes link = elf.content(".gnu_debuglink");
        List<String> candidates = id == null ? new ArrayList<>() : places.debugFiles(id);
        if (link.length() > 4) {
            candidates.addAll(
                    places.linkedDebugFiles(recordedPath, elf.file().name(), Places.baseName(link.string(0))));
        }
        if (id == null) {
            return search.elf(
                    candidates,
                    found -> crc(found.file()) == link.u32(link.length() - 4) ? null : "has another checksum");
        }
        if (recordedPath.startsWith("/")) {
            candidates.addAll(places.debugFilesByPath(recordedPath));
        }
        ElfFile usual = search.elf(candidates, found -> againstDebugFileOf(elf, id, found));
        return usual != null
                ? usual
                : new Search()
                        .elf(
                                places.renamed(id),
                                found -> found.isDebugOnly() ? againstDebugFileOf(elf, id, found) : "has code");
    }

    private @Nullable ElfFile supplementOf(ElfFile debugFile) {
        DebugInfo.Supplement wanted = DebugInfo.supplementOf(debugFile);
        if (wanted == null) {
            return null;
        }
        List<String> candidates =
                places.anywhere(wanted.path().startsWith("/") ? wanted.path() : realFolder(debugFile) + wanted.path());
        BuildId id = wanted.buildId();
        if (id != null) {
            candidates.addAll(places.debugFiles(id));
        }
        Search search = new Search();
        ElfFile found = stores.elf(Role.DEBUG, wanted.path() + "\0" + id, () -> {
            ElfFile local = search.elf(candidates, elf -> objectionToSupplement(elf, id));
            return local != null || id == null ? local : stores.fetch(id, "debuginfo", search, Search.mustHave(id));
        });
        if (found == null) {
            String name = debugFile.file().name();
            findings.add(search.failure(FindingKind.DEBUG_INFO_ABSENT, "it was not found")
                    .saidOf(name, name + " keeps part of its debug information in " + wanted.path() + ": ")
                    .remedy(". Install the whole debug package to see all inlined functions"));
        }
        return found;
    }

    /** A DWARF 5 supplement has no build id of its own, but it says what it is. */
    private static @Nullable String objectionToSupplement(ElfFile elf, @Nullable BuildId id) {
        if (id != null && elf.buildId() != null) {
            return Search.mustHave(id).apply(elf);
        }
        return elf.sectionWithContent(".debug_sup") == null ? "is not a supplementary debug file" : null;
    }

    private static String realFolder(ElfFile file) {
        try {
            return Places.folder(Path.of(file.file().name()).toRealPath().toString());
        } catch (IOException | InvalidPathException e) {
            return Places.folder(file.file().name());
        }
    }

    private static long crc(MappedFile file) {
        CRC32 crc = new CRC32();
        long step = 1 << 30;
        for (long at = 0; at < file.size(); at += step) {
            file.slice(at, Math.min(step, file.size() - at), ByteOrder.LITTLE_ENDIAN)
                    .addTo(crc);
        }
        return crc.getValue();
    }
}
