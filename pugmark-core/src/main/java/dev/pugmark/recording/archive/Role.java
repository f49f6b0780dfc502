package dev.pugmark.recording.archive;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What a file in an archive is for. */
public enum Role {
    /** The recording, or one file of a recording that is a folder. */
    RECORDING,
    BINARY,
    DEBUG,
    JIT,
    SOURCE,
    VMLINUX,
    KALLSYMS,
    KCORE,
    /** One file of a folder like perf's kcore_dir. Its key is its name there. */
    KCORE_DIR,
    /** One file of an Arm debug snapshot, which stands in for the recording. Its key is its name there. */
    SNAPSHOT,
    GUEST_VMLINUX,
    GUEST_KALLSYMS,
    CPUINFO,
    /** Code that was given with {@code --image}. */
    IMAGE,
    /** A flag with no file: its key is the flag's name, and its origin is the value. */
    SETTING;

    /** As the manifest and the list have it. */
    public String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    static @Nullable Role labelled(String label) {
        for (Role role : values()) {
            if (role.label().equals(label)) {
                return role;
            }
        }
        return null;
    }
}
