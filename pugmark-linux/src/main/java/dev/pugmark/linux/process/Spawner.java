package dev.pugmark.linux.process;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.sys.Libc;
import dev.pugmark.linux.sys.Limit;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongConsumer;

/** {@code posix_spawnp}, undoing for the child what the JVM and we did to this process. */
final class Spawner {
    private static final int SET_DEFAULT_SIGNALS = 4;
    private static final int SET_MASK = 8;
    private static final int SIG_IGN = 1;
    private static final int STANDARD_OUTPUT = 1;
    private static final int READ_AND_WRITE = 2;

    /** Larger than any C library's spawn attributes, file actions, signal set and signal action. */
    static final int OPAQUE_SIZE = 512;

    /** Signals 32 and 33, which glibc's spawn leaves ignored unless it is told otherwise. */
    private static final long LIBC_SIGNALS = 3L << 31;

    private Spawner() {}

    /** The child's id, or minus errno. Dispositions and limits belong to the whole process, hence the lock. */
    static synchronized int spawn(List<byte[]> arguments, Launch launch, LongConsumer startTime) {
        try (Arena arena = Arena.ofConfined()) {
            long attributes = attributes(arena);
            long actions = actions(arena, launch);
            long limit = Limit.OPEN_FILES.soft();
            Map<Signal, Long> handlers = new EnumMap<>(Signal.class);
            try {
                for (Signal signal : Inheritance.ignoredSignals()) {
                    handlers.put(signal, ignore(signal, arena));
                }
                Limit.OPEN_FILES.setSoft(Inheritance.openFilesLimit());
                MemorySegment pid = arena.allocate(JAVA_INT);
                MemorySegment argv = pointers(arguments, arena);
                MemorySegment environment = pointers(Inheritance.environment(launch.environment()), arena);
                startTime.accept(System.nanoTime());
                int errno = Libc.invoke(
                        "posix_spawnp",
                        pid.address(),
                        argv.get(JAVA_LONG, 0),
                        actions,
                        attributes,
                        argv.address(),
                        environment.address());
                return errno == 0 ? pid.get(JAVA_INT, 0) : -errno;
            } finally {
                Limit.OPEN_FILES.setSoft(limit);
                for (Map.Entry<Signal, Long> handler : handlers.entrySet()) {
                    Libc.invoke("sigaction", handler.getKey().number(), handler.getValue(), 0);
                }
                Libc.invoke("posix_spawn_file_actions_destroy", actions);
                Libc.invoke("posix_spawnattr_destroy", attributes);
            }
        }
    }

    private static long attributes(Arena arena) {
        long attributes = arena.allocate(OPAQUE_SIZE, 8).address();
        Libc.invoke("posix_spawnattr_init", attributes);
        Libc.invoke("posix_spawnattr_setsigmask", attributes, signalSet(Inheritance.blockedSignals(), arena));
        Libc.invoke("posix_spawnattr_setsigdefault", attributes, signalSet(LIBC_SIGNALS, arena));
        Libc.invoke("posix_spawnattr_setflags", attributes, SET_DEFAULT_SIGNALS | SET_MASK);
        return attributes;
    }

    private static long actions(Arena arena, Launch launch) {
        long actions = arena.allocate(OPAQUE_SIZE, 8).address();
        Libc.invoke("posix_spawn_file_actions_init", actions);
        if (launch.isSilenced()) {
            long nothing = arena.allocateFrom("/dev/null").address();
            for (int fd = 0; fd <= 2; fd++) {
                Libc.invoke("posix_spawn_file_actions_addopen", actions, fd, nothing, READ_AND_WRITE, 0);
            }
        } else if (launch.outputToError()) {
            Libc.invoke("posix_spawn_file_actions_adddup2", actions, 2, STANDARD_OUTPUT);
        }
        Set<Integer> given = Inheritance.descriptors();
        int closeBelow = Integer.MAX_VALUE;
        // Closing a whole range also catches a file that another thread opens meanwhile.
        if (Libc.has("posix_spawn_file_actions_addclosefrom_np")) {
            closeBelow = given.isEmpty() ? 0 : Collections.max(given) + 1;
            Libc.invoke("posix_spawn_file_actions_addclosefrom_np", actions, closeBelow);
        }
        for (int fd : KernelFiles.numberedEntries("/proc/self/fd")) {
            if (fd < closeBelow && !given.contains(fd)) {
                Libc.invoke("posix_spawn_file_actions_addclose", actions, fd);
            }
        }
        return actions;
    }

    /** Ignores a signal, and gives the address of its former action. */
    private static long ignore(Signal signal, Arena arena) {
        long former = arena.allocate(OPAQUE_SIZE, 8).address();
        Libc.invoke("sigaction", signal.number(), 0, former);
        Libc.invoke("signal", signal.number(), SIG_IGN);
        return former;
    }

    private static long signalSet(long mask, Arena arena) {
        MemorySegment set = arena.allocate(OPAQUE_SIZE, 8);
        set.set(JAVA_LONG, 0, mask);
        return set.address();
    }

    static MemorySegment pointers(List<byte[]> strings, Arena arena) {
        MemorySegment array = arena.allocate(8L * (strings.size() + 1), 8);
        for (int i = 0; i < strings.size(); i++) {
            byte[] string = strings.get(i);
            MemorySegment copy = arena.allocate(string.length + 1L).copyFrom(MemorySegment.ofArray(string));
            array.set(JAVA_LONG, 8L * i, copy.address());
        }
        return array;
    }
}
