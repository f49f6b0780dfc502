package dev.pugmark.linux.open;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.linux.sys.Libc;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Where another program sends commands, and is told that they are done: perf's {@code --control}. */
public final class ControlChannel implements AutoCloseable {
    private static final Pattern SYNTAX = Pattern.compile("fifo:([^,]+)(?:,([^,]+))?|fd:(\\d{1,9})(?:,(\\d{1,9}))?");

    /** With the NUL that perf sends, since clients in C read five bytes. */
    private static final byte[] ACKNOWLEDGEMENT = "ack\n\0".getBytes(UTF_8);

    /** Opened for writing too, a FIFO neither waits for a writer nor ends when one leaves. */
    private static final int READ_WRITE_NONBLOCKING_CLOSE_ON_EXEC = 0x80802;

    private static final int DUPLICATE_CLOSE_ON_EXEC = 1030;
    private static final int GET_FLAGS = 3;
    private static final int READ_ONLY = 0;
    private static final int WRITE_ONLY = 1;
    private static final short READABLE = 1;
    private static final short WRITABLE = 4;
    private static final int PATIENCE_MILLIS = 100;

    private final Queue<String> commands = new ConcurrentLinkedQueue<>();
    private int input = -1;
    private int answers = -1;
    private boolean closed;

    /** An empty {@code description} gives a channel that stays silent. {@code wake} runs when a command has come. */
    public ControlChannel(String description, Runnable wake) {
        if (description.isEmpty()) {
            return;
        }
        Matcher parts = SYNTAX.matcher(description);
        if (!parts.matches()) {
            throw new PugmarkException(
                    "--control " + description + " is not understood; use fifo:PATH[,ACK_PATH] or fd:N[,ACK_N]");
        }
        try {
            boolean named = parts.group(1) != null;
            input = named ? openFifo(parts.group(1)) : duplicate(parts.group(3), WRITE_ONLY);
            String answer = parts.group(named ? 2 : 4);
            answers = answer == null ? -1 : named ? openFifo(answer) : duplicate(answer, READ_ONLY);
            if (answers >= 0
                    && Objects.equals(attribute(pathOf(input), "fileKey"), attribute(pathOf(answers), "fileKey"))
                    && isFifo(pathOf(input))) {
                throw new PugmarkException(
                        "--control would read its own answers from " + answer + "; give it two FIFOs");
            }
        } catch (RuntimeException e) {
            close();
            throw e;
        }
        int listened = input;
        Thread.ofPlatform().daemon().name("pugmark-control").start(() -> listen(listened, wake));
    }

    /** The oldest command that has not been taken; null if there is none. */
    @Nullable
    String next() {
        return commands.poll();
    }

    /** Never waits for a program that does not read its answers. */
    synchronized void acknowledge() {
        if (answers >= 0 && isReady(answers, WRITABLE, 0)) {
            try (Arena arena = Arena.ofConfined()) {
                Libc.invoke(
                        "write",
                        answers,
                        arena.allocateFrom(JAVA_BYTE, ACKNOWLEDGEMENT).address(),
                        ACKNOWLEDGEMENT.length);
            }
        }
    }

    @Override
    public synchronized void close() {
        for (int fd : closed ? new int[0] : new int[] {input, answers}) {
            if (fd >= 0) {
                Libc.invoke("close", fd);
            }
        }
        closed = true;
    }

    private void listen(int fd, Runnable wake) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment buffer = arena.allocate(1 << 16);
            do {
                boolean _ = isReady(fd, READABLE, PATIENCE_MILLIS);
            } while (receive(buffer, wake));
        }
    }

    /** Says whether more may come. As in perf, a command also ends where the bytes at hand do. */
    private synchronized boolean receive(MemorySegment buffer, Runnable wake) {
        if (closed || !isReady(input, READABLE, 0)) {
            return !closed;
        }
        int length = Libc.invoke("read", input, buffer.address(), buffer.byteSize());
        for (String line :
                new String(buffer.asSlice(0, Math.max(0, length)).toArray(JAVA_BYTE), UTF_8).split("[\n\0]", -1)) {
            if (!line.isBlank()) {
                commands.add(line.strip());
                wake.run();
            }
        }
        return length > 0 || length == -Errno.EINTR || length == -Errno.EAGAIN;
    }

    private static boolean isReady(int fd, short wanted, int timeoutMillis) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment entry = arena.allocate(8, 8);
            entry.set(JAVA_INT, 0, fd);
            entry.set(JAVA_SHORT, 4, wanted);
            return Libc.invoke("poll", entry.address(), 1, timeoutMillis) > 0;
        }
    }

    private static int openFifo(String path) {
        if (!isFifo(path)) {
            throw new PugmarkException("--control needs a FIFO, and " + path + " is none; make one with mkfifo");
        }
        try (Arena arena = Arena.ofConfined()) {
            int fd = Libc.invoke("open", arena.allocateFrom(path).address(), READ_WRITE_NONBLOCKING_CLOSE_ON_EXEC);
            if (fd < 0) {
                throw new PugmarkException("--control cannot open " + path + ": " + Errno.describe(-fd));
            }
            return fd;
        }
    }

    /** A number that the user did not open may be one of the JVM's own files, or one that was opened just now. */
    private int duplicate(String number, int wrongMode) {
        int given = Integer.parseInt(number);
        int flags = Libc.invoke("fcntl", given, GET_FLAGS);
        boolean isJvms = wrongMode == WRITE_ONLY && Files.isRegularFile(Path.of(pathOf(given)));
        int fd = flags < 0 || (flags & 3) == wrongMode || isJvms || given == input
                ? -1
                : Libc.invoke("fcntl", given, DUPLICATE_CLOSE_ON_EXEC, 3);
        if (fd < 0) {
            throw new PugmarkException("--control needs descriptor " + given
                    + " to be a pipe or socket that is open for " + (wrongMode == WRITE_ONLY ? "reading" : "writing")
                    + "; open it as in " + given + "<>FIFO");
        }
        return fd;
    }

    private static String pathOf(int fd) {
        return "/proc/self/fd/" + fd;
    }

    private static boolean isFifo(String path) {
        return attribute(path, "mode") instanceof Integer mode && (mode & 0xf000) == 0x1000;
    }

    private static @Nullable Object attribute(String path, String name) {
        try {
            return Files.getAttribute(Path.of(path), "unix:" + name);
        } catch (IOException missing) {
            return null;
        }
    }
}
