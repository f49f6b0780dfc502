package dev.pugmark.cli.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOError;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jline.terminal.Attributes;
import org.jline.terminal.Size;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;
import org.jline.utils.AttributedString;
import org.jline.utils.Display;
import org.jline.utils.InfoCmp.Capability;
import org.jline.utils.Signals;
import org.jspecify.annotations.Nullable;

/** The terminal, taken over. It is given back as it was found, also when a signal comes. */
public final class Screen implements AutoCloseable {
    private static final int SEQUENCE_MILLIS = 50;
    private static final int LONGEST_SEQUENCE = 16;
    private static final long PATIENCE_MILLIS = 1000;
    private static final Map<String, Integer> ENDING_SIGNALS = Map.of("HUP", 1, "INT", 2, "TERM", 15);
    private static final Size USUAL_SIZE = Size.of(80, 24);

    private final Terminal terminal;
    private final Attributes former;
    private final Display display;
    private final Map<String, Object> formerHandlers = new HashMap<>();
    private final CountDownLatch closed = new CountDownLatch(1);
    private volatile int endStatus;
    private Size size = USUAL_SIZE;
    private boolean isTaken;
    private int unread = Key.NONE;

    private Screen(Terminal terminal) {
        this.terminal = terminal;
        former = terminal.getAttributes();
        display = new Display(terminal, true);
    }

    /** Null if the terminal cannot show a whole screen. It is not touched before {@link #enter}. */
    public static @Nullable Screen open() {
        try {
            Terminal terminal = TerminalBuilder.builder()
                    .system(true)
                    .provider("ffm")
                    .dumb(false)
                    .encoding(UTF_8)
                    .nativeSignals(false)
                    .graphemeCluster(false)
                    .build();
            if (terminal.getStringCapability(Capability.cursor_address) != null) {
                return new Screen(terminal);
            }
            terminal.close();
            return null;
        } catch (IOException | IllegalStateException e) {
            return null;
        }
    }

    synchronized void enter() {
        // Not a shutdown hook: JLine's own would close the terminal while ours still wrote to it.
        ENDING_SIGNALS.forEach((name, number) ->
                formerHandlers.computeIfAbsent(name, _ -> Signals.register(name, () -> onSignal(number))));
        Attributes raw = new Attributes(former);

        for (Attributes.LocalFlag flag :
                List.of(Attributes.LocalFlag.ICANON, Attributes.LocalFlag.ECHO, Attributes.LocalFlag.IEXTEN)) {
            raw.setLocalFlag(flag, false);
        }
        raw.setInputFlag(Attributes.InputFlag.IXON, false);
        raw.setInputFlag(Attributes.InputFlag.ICRNL, false);
        // Ctrl-Z comes as a key, so that the terminal is put right first. Ctrl-\ would make the JVM print its threads.
        raw.setControlChar(Attributes.ControlChar.VSUSP, 0);
        raw.setControlChar(Attributes.ControlChar.VQUIT, 0);
        raw.setControlChar(Attributes.ControlChar.VMIN, 1);
        raw.setControlChar(Attributes.ControlChar.VTIME, 0);
        terminal.setAttributes(raw);
        isTaken = true;
        terminal.puts(Capability.enter_ca_mode);
        terminal.puts(Capability.cursor_invisible);
        measure();
        forget();
    }

    /** Whether the size has changed since the last call. */
    synchronized boolean measure() {
        Size now = terminal.getSize();
        now = now.getColumns() > 0 && now.getRows() > 0 ? now : USUAL_SIZE;
        if (now.equals(size)) {
            return false;
        }
        size = now;
        forget();
        return true;
    }

    /** The exit status that a signal has asked for; 0 if none has come. */
    int endStatus() {
        return endStatus;
    }

    int columns() {
        return size.getColumns();
    }

    int rows() {
        return size.getRows();
    }

    /** The next drawing starts from a blank screen. */
    synchronized void forget() {
        display.reset();
        display.resize(size);
        display.clear();
    }

    synchronized void draw(List<AttributedString> lines) {
        if (isTaken) {
            display.update(new ArrayList<>(lines), 0);
        }
    }

    /** A character, or a {@link Key}. */
    int readKey(int waitMillis) {
        try {
            int first = unread != Key.NONE ? unread : terminal.reader().read(waitMillis);
            unread = Key.NONE;
            if (first != Key.ESCAPE) {
                return first == '\n' ? Key.ENTER : first == '\b' ? Key.BACKSPACE : first;
            }
            int second = terminal.reader().read(SEQUENCE_MILLIS);
            if (second != '[' && second != 'O') {
                unread = second;
                return Key.ESCAPE;
            }
            StringBuilder sequence = new StringBuilder();
            for (int next = 0; next >= 0 && next < '@' && sequence.length() < LONGEST_SEQUENCE; ) {
                next = terminal.reader().read(SEQUENCE_MILLIS);
                sequence.append((char) next);
            }
            return Key.ofSequence(sequence.toString());
        } catch (IOException e) {
            return Key.CLOSED;
        }
    }

    /** Stops the job as Ctrl-Z would, and returns when it is continued. Java cannot send that signal itself. */
    void suspend() {
        leave();
        try {
            new ProcessBuilder("/bin/sh", "-c", "kill -TSTP 0").start().waitFor();
        } catch (IOException e) {
            // Without a shell there is no job control either.
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        enter();
    }

    @Override
    public void close() {
        leave();
        closed.countDown();
        formerHandlers.forEach(Signals::unregister);
        try {
            terminal.close();
        } catch (IOException | IOError e) {
            // The terminal has gone.
        }
    }

    /** The loop of keys ends by itself at its next turn. If it is in the middle of long work, that is cut short. */
    private void onSignal(int number) {
        endStatus = 128 + number;
        try {
            if (closed.await(PATIENCE_MILLIS, TimeUnit.MILLISECONDS)) {
                return;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        leave();
        ProcessHandle.current().children().forEach(ProcessHandle::destroy);
        Runtime.getRuntime().halt(endStatus);
    }

    private synchronized void leave() {
        if (!isTaken) {
            return;
        }
        isTaken = false;
        try {
            terminal.puts(Capability.exit_attribute_mode);
            // Without a second screen, the prompt comes below ours.
            terminal.puts(Capability.cursor_address, size.getRows() - 1, 0);
            terminal.puts(Capability.clr_eol);
            terminal.puts(Capability.cursor_normal);
            terminal.puts(Capability.exit_ca_mode);
            terminal.flush();
            terminal.setAttributes(former);
        } catch (IOError | UncheckedIOException e) {
            // The terminal has gone.
        }
    }
}
