package dev.pugmark.linux.open;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.sys.Errno;

/** {@code perf_event_open} failed. The message holds the diagnosis. */
public final class OpenRefusedException extends PugmarkException {
    private static final long serialVersionUID = 1;

    private final int errno;
    private final String diagnosis;

    OpenRefusedException(String event, int errno, String diagnosis) {
        super("cannot open " + event + ": " + diagnosis);
        this.errno = errno;
        this.diagnosis = diagnosis;
    }

    public int errno() {
        return errno;
    }

    /** The cause and its remedy. */
    public String diagnosis() {
        return diagnosis;
    }

    /** Whether the machine lacks the event, as opposed to forbidding it. */
    public boolean isUnsupported() {
        return isUnsupported(errno) || errno == Errno.EINVAL;
    }

    static boolean isUnsupported(int errno) {
        return errno == Errno.ENOENT || errno == Errno.ENODEV || errno == Errno.ENXIO || errno == Errno.EOPNOTSUPP;
    }
}
