package dev.pugmark.machine.image;

import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.binary.dwarf.SplitFiles;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.recording.archive.Role;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Looks for the split DWARF of one binary. */
record SplitSearch(ElfFile binary, String recordedPath, Places places, Stores stores, Findings findings)
        implements SplitFiles {
    @Override
    public @Nullable ElfFile packageFile() {
        List<String> candidates = places.anywhere(recordedPath + ".dwp");
        candidates.addFirst(binary.file().name() + ".dwp");
        candidates.addAll(places.anywhere(Places.DEBUG_ROOT + recordedPath + ".dwp"));
        return stores.elf(
                Role.DEBUG, recordedPath + ".dwp\0" + binary.buildId(), () -> new Search().elf(candidates, _ -> null));
    }

    @Override
    public @Nullable ElfFile unitFile(String path, long unitId, Predicate<ElfFile> holdsUnit) {
        List<String> candidates = places.anywhere(path);
        candidates.add(Places.folder(binary.file().name()) + Places.baseName(path));
        ElfFile found = stores.elf(
                Role.DEBUG,
                path + "\0" + Long.toHexString(unitId),
                () -> new Search().elf(candidates, elf -> holdsUnit.test(elf) ? null : "is of another build"));
        if (found == null) {
            findings.add(FindingKind.DEBUG_INFO_ABSENT
                    .that(recordedPath, " has split DWARF, and .dwo files of it are missing or of another build")
                    .consequence(", so some inlined functions are not shown")
                    .remedy(". Put them, or " + Places.baseName(recordedPath) + ".dwp, beside it or under --symfs"));
        }
        return found;
    }
}
