package dev.pugmark.arch;

import org.jspecify.annotations.Nullable;
/** A processor and its calling convention. */
public final class Architecture {
    private Architecture() {}

    public static @Nullable Architecture forName(String perfHeaderArch) {
        return null;
    }

    public static @Nullable Architecture forElfMachine(int machine) {
        return null;
    }
}
