package dev.pugmark.linux.process;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.text.Printable;
import dev.pugmark.linux.sys.Errno;

/** The command could not be started. */
public final class CommandNotRunException extends PugmarkException implements Failures.WithStatus {
    private static final long serialVersionUID = 1;

    private final int status;

    CommandNotRunException(String program, int errno) {
        super("cannot run " + Printable.of(program) + ": "
                + (errno == Errno.ENOENT ? "no such program; check its name and PATH" : Errno.describe(errno)));
        status = errno == Errno.ENOENT ? 127 : 126;
    }

    /** The status that a shell would give. */
    @Override
    public int status() {
        return status;
    }
}
