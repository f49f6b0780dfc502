package dev.pugmark.machine.image;

import dev.pugmark.PugmarkException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Where the user says that names are. A null path is one that was not given. */
public record SymbolOptions(
        @Nullable Path symfs,
        @Nullable Path vmlinux,
        @Nullable Path kallsyms,
        @Nullable Path guestVmlinux,
        @Nullable Path guestKallsyms,
        @Nullable Path guestMount,
        @Nullable Path kcore,
        KernelHints hints) {
    public static final SymbolOptions DEFAULT = new Builder().build();

    /** Takes the options by name. */
    public static final class Builder {
        public @Nullable Path symfs;
        public @Nullable Path vmlinux;
        public @Nullable Path kallsyms;
        public @Nullable Path guestVmlinux;
        public @Nullable Path guestKallsyms;
        public @Nullable Path guestMount;
        public @Nullable Path kcore;
        public KernelHints hints = KernelHints.NONE;

        public SymbolOptions build() {
            return new SymbolOptions(symfs, vmlinux, kallsyms, guestVmlinux, guestKallsyms, guestMount, kcore, hints);
        }
    }

    public static SymbolOptions under(@Nullable Path symfs) {
        return DEFAULT.withSymfs(symfs);
    }

    /** A file is taken as typed first, then under {@code symfs}. One that is in neither place is an error. */
    public SymbolOptions {
        if (symfs != null && !Files.isDirectory(symfs)) {
            throw new PugmarkException("--symfs " + symfs + " is not a folder; give the one that holds the binaries");
        }
        if (guestMount != null && !Files.isDirectory(guestMount)) {
            throw new PugmarkException(
                    "--guestmount " + guestMount
                            + " is not a folder; give the one that holds each guest's files under the id of the process that runs it");
        }
        vmlinux = find("--vmlinux", vmlinux, symfs);
        kallsyms = find("--kallsyms", kallsyms, symfs);
        kcore = find("--kcore", kcore, symfs);
        guestVmlinux = find("--guestvmlinux", guestVmlinux, symfs);
        guestKallsyms = find("--guestkallsyms", guestKallsyms, symfs);
    }

    public SymbolOptions withSymfs(@Nullable Path folder) {
        return new SymbolOptions(folder, vmlinux, kallsyms, guestVmlinux, guestKallsyms, guestMount, kcore, hints);
    }

    private static @Nullable Path find(String flag, @Nullable Path typed, @Nullable Path symfs) {
        if (typed == null || Files.exists(typed)) {
            return typed;
        }
        Path inside = symfs == null ? null : Path.of(symfs.toString(), typed.toString());
        if (inside == null || !Files.exists(inside)) {
            throw new PugmarkException(
                    flag + " " + typed + ": no such file" + (inside == null ? "" : ", nor " + inside));
        }
        return inside;
    }
}
