package dev.pugmark.binary.dwarf;

import dev.pugmark.binary.elf.ElfFile;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds the files in which {@code -gsplit-dwarf} leaves a binary's functions. Many threads may ask. */
public interface SplitFiles {
    /** The binary's {@code .dwp} file, if it has one. */
    @Nullable
    ElfFile packageFile();

    /** The {@code .dwo} file that the compiler wrote to a path, if it can be found and {@code holdsUnit} accepts it. */
    @Nullable
    ElfFile unitFile(String path, long unitId, Predicate<ElfFile> holdsUnit);
}
