package dev.pugmark.linux.hotspot;

import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.runtime.FrameTable;
import dev.pugmark.linux.runtime.LiveRuntime;
import dev.pugmark.linux.runtime.LoadedLibrary;
import dev.pugmark.linux.runtime.ProcessMemory;
import dev.pugmark.linux.runtime.RuntimeKind;
import dev.pugmark.linux.runtime.Runtimes;
import dev.pugmark.linux.sys.Platform;
import dev.pugmark.stack.unwind.ManagedFrame;
import dev.pugmark.stack.unwind.StackEnd;
import dev.pugmark.stack.unwind.UnwoundStack;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.AccessDeniedException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One HotSpot JVM. It is opened when the first sample in generated code shows that it has started up. If it cannot be
 * read, its stacks end at that code, unless it keeps frame pointers there.
 */
public final class HotSpot implements LiveRuntime {
    private static final String LIBRARY = "libjvm.so";
    private static final int OLDEST_VERSION = 17;

    /** A JVM that could not be opened so many times may never be, and is tried only now and then. */
    private static final int EAGER_ATTEMPTS = 32;

    private static final long RETRY_NANOS = 1_000_000_000;

    public static final RuntimeKind KIND = new RuntimeKind() {
        @Override
        public boolean livesIn(String fileName) {
            return fileName.startsWith(LIBRARY);
        }

        @Override
        public LiveRuntime open(int pid, FrameTable frames) {
            return new HotSpot(pid, frames);
        }
    };

    private final int pid;
    private final FrameTable frames;
    private @Nullable ProcessMemory memory;
    private @Nullable JavaCode code;
    private @Nullable FrameWalker walker;
    private @Nullable String failure;
    private boolean keepsFramePointers;
    private boolean hasEnded;
    private long notBefore;
    private long notAfter;
    private int attempts;
    private long lastAttempt;

    private HotSpot(int pid, FrameTable frames) {
        this.pid = pid;
        this.frames = frames;
    }

    /** Reads a JVM from a copy of its memory. {@code base} is what {@link #libraryBase} gave. */
    public static HotSpot inCopy(ProcessMemory.Source copy, long base, FrameTable frames) {
        HotSpot jvm = new HotSpot(0, frames);
        jvm.open(new ProcessMemory(copy), base);
        jvm.hasEnded = true;
        return jvm;
    }

    public static boolean runsIn(int pid) {
        return Runtimes.kindIn(pid, List.of(KIND)) != null;
    }

    /** Why the JVM in a process cannot be read, and what would help; null if it can, or if there is none. */
    public static @Nullable String whyUnreadable(int pid) {
        try (HotSpot jvm = new HotSpot(pid, new FrameTable(_ -> {}))) {
            if (runsIn(pid)) {
                jvm.open();
            }
            return jvm.failure;
        }
    }

    @Override
    public void prepare() {
        open();
    }

    @Override
    public void beginSample(long earliest, long latest) {
        notBefore = earliest;
        notAfter = latest;
        if (memory != null && code != null && walker != null) {
            memory.renewAllowance();
            code.freshness.beginSample(earliest, latest);
            walker.beginSample();
        }
    }

    @Override
    public boolean owns(long address) {
        if (code == null
                && failure == null
                && !hasEnded
                && (attempts < EAGER_ATTEMPTS || System.nanoTime() - lastAttempt > RETRY_NANOS)) {
            open();
            beginSample(notBefore, notAfter);
        }
        return code != null ? code.cache.holds(address) : !keepsFramePointers;
    }

    @Override
    public @Nullable StackEnd walk(ManagedFrame frame, UnwoundStack out) {
        try {
            return walker == null ? StackEnd.RUNTIME_UNREAD : walker.walk(frame, out);
        } catch (ProcessMemory.Unreadable e) {
            return StackEnd.RUNTIME_UNREAD;
        } catch (RuntimeException e) {
            fail(reasonFor(e));
            return StackEnd.RUNTIME_UNREAD;
        }
    }

    @Override
    public boolean resume(ManagedFrame frame, UnwoundStack out) {
        return walker != null && walker.resume(frame, out);
    }

    @Override
    public void readMemory(long address, ByteBuffer target) {
        if (memory != null) {
            memory.readInto(address, target);
        }
    }

    @Override
    public void close() {
        if (memory != null) {
            memory.close();
        }
        memory = null;
        code = null;
        walker = null;
    }

    private void open() {
        attempts++;
        try {
            open(new ProcessMemory(pid), libraryBase(pid));
        } catch (AccessDeniedException e) {
            // The kernel also refuses the memory of a process that has ended and not been waited for.
            hasEnded = KernelFiles.field(KernelFiles.text("/proc/" + pid + "/status"), "VmSize")
                    .isEmpty();
            if (!hasEnded) {
                fail("we lack the right to read its memory. " + remedy());
            }
        } catch (IOException e) {
            hasEnded = true;
        }
        lastAttempt = System.nanoTime();
    }

    private void open(ProcessMemory opened, long base) {
        memory = opened;
        hasEnded = base == 0;
        try {
            if (!hasEnded) {
                read(opened, new VmTables(opened, new LoadedLibrary(opened, base)));
            }
        } catch (ProcessMemory.Unreadable e) {
            // Unless it has ended, it is still starting, and a later sample tries again.
            hasEnded = opened.hasEnded();
            if (attempts == EAGER_ATTEMPTS && !hasEnded) {
                frames.remark(
                        "the JVM " + pid + " could not be read, as its tables lead to no memory: it had not started"
                                + " up, or is damaged. It was tried again once a second");
            }
        } catch (RuntimeException e) {
            fail(reasonFor(e));
        }
        if (walker == null) {
            close();
        }
    }

    private void read(ProcessMemory opened, VmTables tables) {
        if (tables.majorVersion() < OLDEST_VERSION) {
            throw new VmTables.UnknownLayout("the frames of JDK " + tables.majorVersion());
        }
        JavaCode read = new JavaCode(opened, tables, frames, Platform.current().architecture());
        FrameWalker readWalker = new FrameWalker(read, tables, frames);
        if (!tables.isOn("DebugNonSafepoints")) {
            frames.remark("the JVM " + pid + " runs without -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints,"
                    + " so the innermost frame of a sample may be the method that it was inlined into, or a neighbour");
        }
        code = read;
        walker = readWalker;
    }

    private void fail(String reason) {
        close();
        failure = "the JVM " + pid + " cannot be read: " + reason;
        String options = KernelFiles.text("/proc/" + pid + "/environ") + KernelFiles.text("/proc/" + pid + "/cmdline");
        keepsFramePointers =
                options.lastIndexOf("-XX:+PreserveFramePointer") > options.lastIndexOf("-XX:-PreserveFramePointer");
        frames.remark(failure + ". Its names come from its perf map, which has no interpreted or inlined methods"
                + (keepsFramePointers
                        ? ""
                        : ", and without -XX:+PreserveFramePointer its stacks end at the first Java frame"));
    }

    /** Nothing in one process's memory may end the recording, even where a check of ours is missing. */
    private static String reasonFor(RuntimeException e) {
        if (e instanceof VmTables.UnknownLayout) {
            return "its layout is unknown (" + e.getMessage()
                    + "). HotSpot 17, 21 and 25 on x86-64 and arm64 are known";
        }
        String place = Stream.of(e.getStackTrace())
                .filter(frame -> frame.getClassName().startsWith("dev.pugmark."))
                .map(frame -> " in " + frame.getFileName() + ":" + frame.getLineNumber())
                .findFirst()
                .orElse("");
        return "its memory brought out a bug in Pugmark (" + e + place + "). Please report it";
    }

    private static String remedy() {
        return KernelFiles.number("/proc/sys/kernel/yama/ptrace_scope", 0) == 1
                ? "Start it under pugmark, record with CAP_SYS_PTRACE, or run sudo sysctl kernel.yama.ptrace_scope=0"
                : "Record as its user, or with CAP_SYS_PTRACE";
    }

    /** 0 if the process does not map the library, as when it has ended or runs another program by now. */
    public static long libraryBase(int pid) {
        for (String line : KernelFiles.text("/proc/" + pid + "/maps").split("\n", -1)) {
            if (line.contains("/" + LIBRARY) && line.contains(" 00000000 ")) {
                return Long.parseUnsignedLong(line.substring(0, line.indexOf('-')), 16);
            }
        }
        return 0;
    }
}
