package dev.pugmark;

import static java.util.Objects.requireNonNull;

/**
 * A failure that the user can act on: bad input, a missing file, a refusal by the kernel. The message says what went
 * wrong, where, and what to do, and is fit to show as it is.
 */
public class PugmarkException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /**
     * Creates an exception with a message for the user.
     *
     * @param message what went wrong, where, and what to do
     */
    public PugmarkException(String message) {
        super(message);
    }

    /**
     * Creates an exception with a message for the user and its cause.
     *
     * @param message what went wrong, where, and what to do
     * @param cause the failure behind it
     */
    public PugmarkException(String message, Throwable cause) {
        super(message, cause);
    }

    @Override
    public String getMessage() {
        return requireNonNull(super.getMessage());
    }
}
