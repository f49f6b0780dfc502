package dev.pugmark.recording.perfdata;

import dev.pugmark.PugmarkException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** An input that is no recording: it has no header and no records. */
public sealed interface Bare {
    /** Intel PT packets, raw or as text. The CPU that wrote them decides their errata; 0 if it is not known. */
    record PtPackets(int family, int model) implements Bare {
        /** {@code cpu} is FAMILY/MODEL. */
        public static PtPackets of(@Nullable String cpu) {
            if (cpu == null) {
                return new PtPackets(0, 0);
            } else if (!cpu.matches("\\d{1,3}/\\d{1,3}(/\\d+)?")) {
                throw new PugmarkException("--pt-cpu takes FAMILY/MODEL in decimal, as in 6/85, not " + cpu);
            }
            String[] parts = cpu.split("/", -1);
            return new PtPackets(Integer.parseInt(parts[0]), Integer.parseInt(parts[1]));
        }
    }

    /** An Arm debug snapshot: one of its buffers, or all for null. */
    record ArmSnapshot(Path folder, @Nullable String buffer) implements Bare {}

    /** No trace at all, for questions about a kernel that the user names. */
    record KernelAlone() implements Bare {}
}
