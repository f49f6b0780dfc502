package dev.pugmark.linux.process;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.linux.sys.Libc;
import dev.pugmark.machine.identity.TaskStat;
import java.io.File;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The measured command.
 *
 * <p>A JVM cannot fork and hold the child while it opens events. Instead a fresh thread opens them on itself, disabled,
 * with {@code inherit} and {@code enable_on_exec}, and then spawns: the child's copies start exactly at its exec. The
 * thread then sleeps until {@link #close}, so it adds nothing to any count, and a child that asked for a signal at its
 * parent's death gets none.
 */
public final class Workload implements AutoCloseable {
    private static final int WAIT_FOR_STOP = 2;
    private static final int STOPPED = 0x7f;
    private static final int RUSAGE_SIZE = 256;
    private static final int BY_PID = 1;
    private static final int EXITED_AND_KEPT = 0x100_0004;
    private static final int TRAPPED = 4;

    private final Launch launch;
    private final CompletableFuture<Integer> spawned = new CompletableFuture<>();
    private final CompletableFuture<Exit> exit = new CompletableFuture<>();
    private final CountDownLatch closed = new CountDownLatch(1);
    private volatile long startNanos;
    private volatile int pid;

    /** A signal that came before the command was there to get it. */
    private @Nullable Signal early;

    public Workload(Launch launch) {
        this.launch = launch;
        Inheritance.openFilesLimit();
    }

    /** Starts the command. {@code openEvents} runs first, on the thread whose events the command inherits. */
    public void start(Runnable openEvents) {
        watch();
        spawnFromOwnThread(Inheritance.arguments(launch.command()), openEvents);
    }

    /**
     * Starts the command for events that cannot be inherited. A shell stops itself before it execs the command, and
     * meanwhile {@code openEvents} gets its id.
     */
    public void startHeld(IntConsumer openEvents) {
        requireProgram();
        List<byte[]> arguments = new ArrayList<>();
        for (String word : List.of("/bin/sh", "-c", "kill -STOP $$; exec \"$@\"", "pugmark")) {
            arguments.add(word.getBytes(UTF_8));
        }
        arguments.addAll(Inheritance.arguments(launch.command()));
        spawnFromOwnThread(arguments, () -> {});
        waitFor(WAIT_FOR_STOP);
        watch();
        openEvents.accept(pid);
        startNanos = System.nanoTime();
        send(Signal.CONT);
    }

    public int pid() {
        return pid;
    }

    /** When the command was started, on {@link System#nanoTime}'s clock. */
    public long startNanos() {
        return startNanos;
    }

    public CompletableFuture<Exit> exit() {
        return exit;
    }

    public Exit awaitExit() {
        return join(exit);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    public void whenEnded(Runnable action) {
        exit.whenComplete((_, _) -> action.run());
    }

    public void send(Signal signal) {
        if (pid > 0 && !exit.isDone()) {
            Libc.invoke("kill", pid, signal.number());
        }
    }

    /** Asks the command to end, also if it is stopped. */
    public void terminate() {
        send(Signal.TERM);
        send(Signal.CONT);
    }

    /** Hands on a signal that we caught, unless it is one that the terminal sends to the command as well. */
    public synchronized void forward(Signal signal) {
        if (pid == 0) {
            early = signal;
        } else if ((signal != Signal.INT && signal != Signal.QUIT) || !inForeground()) {
            send(signal);
            send(Signal.CONT); // A stopped command would never see it.
        }
    }

    /** Ends the command if it still runs, which happens only when measuring it has failed. It may be held. */
    @Override
    public void close() {
        terminate();
        closed.countDown();
    }

    private void spawnFromOwnThread(List<byte[]> arguments, Runnable openEvents) {
        Thread.ofPlatform().name("pugmark-spawn").daemon().start(() -> {
            try {
                openEvents.run();
                spawned.complete(spawn(arguments));
                closed.await();
            } catch (RuntimeException | Error | InterruptedException e) {
                spawned.completeExceptionally(e);
            }
        });
        int child = join(spawned);
        synchronized (this) {
            pid = child;
            if (early != null) {
                send(early);
            }
        }
    }

    private static <T> T join(CompletableFuture<T> future) {
        try {
            return future.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    private int spawn(List<byte[]> arguments) {
        int result = Spawner.spawn(arguments, launch, nanos -> startNanos = nanos);
        if (result == -Errno.ENOEXEC) {
            // As execvp does with a script that has no #! line.
            List<byte[]> script = new ArrayList<>(arguments);
            script.set(0, requireProgram().toString().getBytes(UTF_8));
            script.addFirst("/bin/sh".getBytes(UTF_8));
            result = Spawner.spawn(script, launch, nanos -> startNanos = nanos);
        }
        if (result < 0) {
            throw new CommandNotRunException(launch.command().getFirst(), -result);
        }
        return result;
    }

    private File requireProgram() {
        String program = launch.command().getFirst();
        String folders = program.contains("/") ? "" : System.getenv().getOrDefault("PATH", "/bin:/usr/bin");
        for (String folder : folders.split(":", -1)) {
            File file = folder.isEmpty() ? new File(program) : new File(folder, program);
            if (file.isFile() && file.canExecute()) {
                return file;
            }
        }
        throw new CommandNotRunException(program, new File(program).exists() ? Errno.EACCES : Errno.ENOENT);
    }

    /** Started ahead of the command where possible, so that the end of a short one is timed well. */
    private void watch() {
        Thread.ofPlatform().name("pugmark-wait").daemon().start(() -> {
            try {
                exit.complete(waitFor(0));
            } catch (RuntimeException e) {
                exit.completeExceptionally(e);
            }
        });
    }

    private Exit waitFor(int options) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment status = arena.allocate(JAVA_INT);
            MemorySegment usage = arena.allocate(RUSAGE_SIZE, 8);
            MemorySegment wait4 = Libc.function("wait4");
            int child = join(spawned);
            if (options == 0) {
                awaitEnd(child, usage);
            }
            int result;
            do {
                result = Libc.intOrErrno(wait4, child, status.address(), options, usage.address());
            } while (result == -Errno.EINTR);
            long now = System.nanoTime();
            if (result < 0) {
                throw new PugmarkException("cannot wait for " + launch.command().getFirst() + ": "
                        + Errno.describe(-result) + "; start Pugmark without SIGCHLD ignored");
            }
            int word = status.get(JAVA_INT, 0);
            int signal = word & STOPPED;
            return new Exit(
                    signal == 0 ? word >> 8 & 0xff : 128 + signal, signal, micros(usage, 0), micros(usage, 16), now);
        }
    }

    /** The timer's stops are reported to every thread of ours, and must be left to the one that made them. */
    private static void awaitEnd(int child, MemorySegment info) {
        while (true) {
            int result = Libc.invoke("waitid", BY_PID, child, info.address(), EXITED_AND_KEPT);
            if (result != -Errno.EINTR && (result < 0 || info.get(JAVA_INT, 8) != TRAPPED)) {
                return;
            }
            LockSupport.parkNanos(1_000_000);
        }
    }

    private static long micros(MemorySegment usage, int at) {
        return usage.get(JAVA_LONG, at) * 1_000_000 + usage.get(JAVA_LONG, at + 8L);
    }

    private static boolean inForeground() {
        TaskStat stat = new TaskStat(KernelFiles.text("/proc/self/stat"));
        return !stat.text(TaskStat.GROUP).isEmpty()
                && stat.text(TaskStat.GROUP).equals(stat.text(TaskStat.TERMINAL_GROUP));
    }
}
