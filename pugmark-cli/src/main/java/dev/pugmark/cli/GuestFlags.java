package dev.pugmark.cli;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say where the names and the code of virtual machines are. */
final class GuestFlags {
    @Option(names = "--guestvmlinux", paramLabel = "FILE", description = "As --vmlinux, for guests.")
    @Nullable
    Path vmlinux;

    @Option(names = "--guestkallsyms", paramLabel = "FILE", description = "As --kallsyms, for guests.")
    @Nullable
    Path kallsyms;

    @Option(
            names = "--guestmount",
            paramLabel = "DIR",
            description =
                    "Each guest's files, as DIR/PID/proc/kallsyms and so on; PID is the host's process that runs it.")
    @Nullable
    Path mount;
}
