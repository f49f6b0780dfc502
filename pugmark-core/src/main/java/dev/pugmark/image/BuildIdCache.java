package dev.pugmark.image;

import dev.pugmark.model.BuildId;
import java.nio.file.Path;

/** The names under which the recorder keeps copies in the {@link CacheFolder}, and analysis looks for them. */
public final class BuildIdCache {
    private BuildIdCache() {}

    /** The copy of a binary or vDSO. */
    public static Path binary(Path folder, BuildId id) {
        return folder.resolve(id.hex() + ".elf");
    }

    /** The kallsyms of one boot; {@code textAddress} is the address of the reference symbol in the kernel's MMAP. */
    public static Path kallsyms(Path folder, BuildId kernel, long textAddress) {
        return folder.resolve(kernel.hex() + "-" + Long.toHexString(textAddress) + ".kallsyms");
    }
}
