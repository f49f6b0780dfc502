package dev.pugmark.base.bytes;

import dev.pugmark.PugmarkException;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The ways in which work fails with a message for the user. */
public final class Failures {
    private Failures() {}

    /** {@code action} reads like "cannot read perf.data". */
    public static PugmarkException of(String action, IOException cause) {
        return new PugmarkException(action + ": " + reason(cause), cause);
    }

    public static String reason(IOException cause) {
        return switch (cause) {
            case NoSuchFileException _ -> "no such file or folder";
            case AccessDeniedException _ -> "permission denied";
            case EOFException _ -> "it ends too early";
            case FileSystemException e when e.getReason() != null -> e.getReason();
            default -> Objects.toString(cause.getMessage(), cause.getClass().getSimpleName());
        };
    }

    /** Ends the command with the message if something is wrong. */
    public static void refuseIf(boolean isWrong, String message) {
        if (isWrong) {
            throw new PugmarkException(message);
        }
    }

    /** Runs a step, and words its failure as {@link #of} does. */
    public static void attempt(String action, Step step) {
        try {
            step.run();
        } catch (IOException e) {
            throw of(action, e);
        }
    }

    /** Throws what another thread caught, if anything. */
    public static void rethrow(@Nullable Throwable caught) {
        if (caught instanceof Error error) {
            throw error;
        } else if (caught instanceof RuntimeException exception) {
            throw exception;
        }
    }

    /** A failure that has an exit status of its own. */
    public interface WithStatus {
        int status();
    }

    public interface Step {
        void run() throws IOException;
    }
}
