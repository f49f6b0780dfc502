package dev.pugmark.machine.image;

import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * What the user says of the recorded kernel's boot.
 *
 * @param kaslr the traced address minus the one in vmlinux
 * @param isForced whether a vmlinux or kallsyms of another build is accepted
 * @param assumptions each {@code NAME=VALUE}, or a file of them
 * @param vmlinuz has the relocations that a newer vmlinux lacks
 */
public record KernelHints(
        OptionalLong kaslr,
        boolean isForced,
        List<String> assumptions,
        @Nullable String bootOptions,
        @Nullable Path cpuinfo,
        @Nullable Path vmlinuz) {
    public static final KernelHints NONE = new KernelHints(OptionalLong.empty(), false, List.of(), null, null, null);

    /** All but {@code isForced} is about the host. */
    KernelHints forGuest() {
        return new KernelHints(OptionalLong.empty(), isForced, List.of(), null, null, null);
    }
}
