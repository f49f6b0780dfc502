package dev.pugmark.machine.image;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.ZipMember;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.machine.identity.FileIdentity;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One search for a file: it tries places in turn, and remembers them and why each candidate was turned down. */
final class Search {
    private static final String DEBUG_ROOT = Places.DEBUG_ROOT + "/";

    private final Set<String> places = new LinkedHashSet<>();
    private final List<String> rejections = new ArrayList<>();

    /** Null unless the place holds an ELF file to which {@code objection} gives null. */
    @Nullable
    ElfFile elf(String place, Function<ElfFile, @Nullable String> objection) {
        Path plain = file(place);
        int zipEnd = plain == null ? place.indexOf(ZipMember.SEPARATOR) : -1;
        Path path = zipEnd < 0 ? plain : file(place.substring(0, zipEnd));
        if (path == null) {
            return null;
        }
        try {
            ElfFile elf = zipEnd < 0
                    ? ElfFile.open(path)
                    : new ElfFile(ZipMember.open(path, place.substring(zipEnd + ZipMember.SEPARATOR.length())));
            String reason = objection.apply(elf);
            if (reason == null) {
                return elf;
            }
            reject(place + " " + reason);
        } catch (PugmarkException e) {
            reject(e.getMessage());
        }
        return null;
    }

    @Nullable
    ElfFile elf(List<String> candidates, Function<ElfFile, @Nullable String> objection) {
        for (String place : candidates) {
            ElfFile found = elf(place, objection);
            if (found != null) {
                return found;
            }
        }
        return null;
    }

    /** Only a regular file: a path from a recording could be a FIFO or a device, where even opening does harm. */
    @Nullable
    Path file(String place) {
        try {
            return places.add(place) && Files.isRegularFile(Path.of(place)) ? Path.of(place) : null;
        } catch (InvalidPathException e) {
            reject(place + " cannot be named in this locale; use a UTF-8 one");
            return null;
        }
    }

    /** For a place that is no folder. */
    void alsoAsked(String service) {
        places.add(service);
    }

    void reject(String reason) {
        rejections.add(reason);
    }

    /** The folders that were tried, in order, without those that lie inside another of the list. */
    String places() {
        List<String> folders = new ArrayList<>();
        for (String place : places) {
            int root = place.indexOf(DEBUG_ROOT);
            int byId = place.indexOf("/.build-id/");
            int end = root >= 0 ? root + DEBUG_ROOT.length() : byId >= 0 ? byId + 1 : place.lastIndexOf('/') + 1;
            String folder = place.startsWith("/proc/") || end <= 1 ? place : place.substring(0, end);
            if (folders.stream().noneMatch(folder::startsWith)) {
                folders.removeIf(inner -> inner.startsWith(folder));
                folders.add(folder);
            }
        }
        return String.join(", ", folders);
    }

    /** Why nothing was found, and where was looked. */
    Finding failure(FindingKind kind, String ifNoCandidate) {
        return kind.about("", rejections.isEmpty() ? ifNoCandidate : String.join("; ", rejections))
                .detail(places.isEmpty() ? "" : ". Looked in " + places());
    }

    static Function<ElfFile, @Nullable String> mustHave(BuildId wanted) {
        return elf -> FileIdentity.againstId(elf, wanted);
    }
}
