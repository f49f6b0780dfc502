package dev.pugmark.image;

import dev.pugmark.model.BuildId;
import java.nio.file.Path;

/** Where the recorder keeps copies of binaries, and where analysis looks for them. */
public final class BuildIdCache {
    private BuildIdCache() {}

    public static Path defaultFolder() {
        String chosen = System.getenv("PUGMARK_CACHE");
        if (chosen != null && !chosen.isEmpty()) {
            return Path.of(chosen);
        }
        String caches = System.getenv("XDG_CACHE_HOME");
        Path base = caches == null || caches.isEmpty() ? home().resolve(".cache") : Path.of(caches);
        return base.resolve("pugmark").resolve("build-id");
    }

    /** The copy of a binary or vDSO. */
    public static Path binary(Path folder, BuildId id) {
        return folder.resolve(id.hex() + ".elf");
    }

    /** The kallsyms of one boot; {@code textAddress} is the address of the reference symbol in the kernel's MMAP. */
    public static Path kallsyms(Path folder, BuildId kernel, long textAddress) {
        return folder.resolve(kernel.hex() + "-" + Long.toHexString(textAddress) + ".kallsyms");
    }

    /** The JVM takes its home from the password file, but users and perf go by {@code $HOME}. */
    static Path home() {
        String home = System.getenv("HOME");
        return Path.of(home == null || home.isEmpty() ? System.getProperty("user.home") : home);
    }
}
