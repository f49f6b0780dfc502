package dev.pugmark.linux.ring;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.host.Permissions;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.linux.sys.Limit;

/** The kernel refused to map a buffer. */
public final class MappingRefusedException extends PugmarkException {
    private static final long serialVersionUID = 1;

    private final int errno;

    MappingRefusedException(int errno, long bytes) {
        super("cannot map a buffer of " + bytes / 1024 + " kB: " + cause(errno));
        this.errno = errno;
    }

    public boolean smallerMayWork() {
        return errno == Errno.EPERM || errno == Errno.ENOMEM;
    }

    private static String cause(int errno) {
        return switch (errno) {
            case Errno.EPERM ->
                "it is over the locked-memory limit, which is kernel.perf_event_mlock_kb ("
                        + Permissions.setting("perf_event_mlock_kb", 0)
                        + " kB a CPU, for all of this user's events) plus"
                        + " ulimit -l (" + Limit.LOCKED_MEMORY.soft() / 1024 + " kB); ask for fewer pages, or raise the"
                        + " limit: sudo sysctl kernel.perf_event_mlock_kb=65536";
            case Errno.ENOMEM -> "the kernel has no memory for it; ask for fewer pages";
            case Errno.EINVAL ->
                "the event is inherited without being bound to a CPU, or is mapped already with another size";
            case Errno.EOPNOTSUPP -> "the event has no AUX area";
            default -> Errno.describe(errno);
        };
    }
}
