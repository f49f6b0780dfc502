package dev.pugmark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.bytes.FilesInUse;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.text.Printable;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A command's streams. Results go to {@link #out}; remarks and progress go to standard error. */
public final class Console {
    private static final int FILE_TYPE_MASK = 0xf000;
    private static final int FIFO = 0x1000;

    private final InputStream in;
    private final OutputStream out;
    private final PrintStream err;
    private final boolean isSystem;
    private final @Nullable Runnable maskFiles;

    /** Streams that are not a terminal. */
    public Console(InputStream in, OutputStream out, OutputStream err) {
        this(in, out, err, null);
    }

    private Console(InputStream in, OutputStream out, OutputStream err, @Nullable Runnable maskFiles) {
        this.in = in;
        this.out = out;
        this.err = new PrintStream(err, true, UTF_8);
        this.maskFiles = maskFiles;
        isSystem = maskFiles != null;
    }

    static Console system(Runnable maskFiles) {
        return new Console(
                new FileInputStream(FileDescriptor.in),
                new PatientOutput(FileDescriptor.out),
                new FileOutputStream(FileDescriptor.err),
                maskFiles);
    }

    /** Makes files that libraries create private. That takes a tenth of a second, so it is done on another thread. */
    CompletableFuture<Void> maskFiles() {
        return maskFiles == null ? CompletableFuture.completedFuture(null) : CompletableFuture.runAsync(maskFiles);
    }

    public InputStream in() {
        return in;
    }

    /** The shell may have opened a file as standard input, for us or for a program that we run. */
    void keepInput() {
        if (isSystem) {
            FilesInUse.noteGiven(Path.of("/dev/stdin"));
        }
    }

    /** Standard output, unbuffered. A failed write throws an unchecked exception that ends the command properly. */
    public OutputStream out() {
        return new OutputStream() {
            @Override
            public void write(int value) {
                Console.this.write(new byte[] {(byte) value}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) {
                Console.this.write(bytes, offset, length);
            }
        };
    }

    /** Writes a result to standard output. */
    public void print(CharSequence text) {
        byte[] bytes = text.toString().getBytes(UTF_8);
        write(bytes, 0, bytes.length);
    }

    /** Standard error, for output that has a layout of its own. */
    public PrintStream err() {
        return err;
    }

    /** One line on standard error, with control characters escaped. */
    public void remark(String text) {
        err.println("pugmark: " + Printable.of(text));
    }

    public void report(Finding finding) {
        remark(finding.line());
    }

    public void report(List<Finding> findings) {
        findings.forEach(this::report);
    }

    /** Whether standard error is a terminal; the launcher says so, since Java cannot tell for one stream alone. */
    public boolean errIsTerminal() {
        return isSystem && Boolean.getBoolean("pugmark.stderr.terminal");
    }

    public boolean outIsTerminal() {
        return isSystem && Boolean.getBoolean("pugmark.stdout.terminal");
    }

    /** Whether keys can be read from, and a screen drawn on, a terminal. */
    public boolean isInteractive() {
        String type = System.getenv().getOrDefault("TERM", "");
        return outIsTerminal()
                && Boolean.getBoolean("pugmark.stdin.terminal")
                && !type.isEmpty()
                && !type.equals("dumb");
    }

    /** Whether standard input is a pipe, which perf reads when no file is named. */
    public boolean inIsPipe() {
        return isSystem && isPipe("/dev/stdin");
    }

    private void write(byte[] bytes, int offset, int length) {
        try {
            out.write(bytes, offset, length);
        } catch (IOException e) {
            // The message is translated, so also ask what the stream is.
            if (String.valueOf(e.getMessage()).contains("Broken pipe") || (isSystem && isPipe("/dev/stdout"))) {
                throw new ClosedPipe();
            }
            throw Failures.of("cannot write to standard output", e);
        }
    }

    private static boolean isPipe(String device) {
        try {
            return Files.getAttribute(Path.of(device), "unix:mode") instanceof Integer mode
                    && (mode & FILE_TYPE_MASK) == FIFO;
        } catch (IOException | UnsupportedOperationException e) {
            return false;
        }
    }

    /** Whoever read our output has gone, as {@code head} does. That is no error. */
    static final class ClosedPipe extends RuntimeException {
        private static final long serialVersionUID = 1;
    }
}
