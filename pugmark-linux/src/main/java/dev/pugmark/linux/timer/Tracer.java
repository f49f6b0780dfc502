package dev.pugmark.linux.timer;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.pugmark.linux.sys.Errno;
import dev.pugmark.linux.sys.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.IntSupplier;

/** Holds one thread at a time with ptrace. The kernel ties that to the calling thread, so each has its own. */
final class Tracer {
    /** Why a held thread stands still. */
    enum Stop {
        /** It does not, yet. */
        NONE,
        INTERRUPTED,
        /** At the entry to a system call, or at its end. */
        CALL,
        /** It is about to get {@link Tracer#signal}. */
        SIGNAL,
        JOB_CONTROL,
        ENDED
    }

    /** Neither an address nor, as an int, an open descriptor. */
    static final long UNKNOWN = Long.MIN_VALUE + Integer.MAX_VALUE;

    private static final int DETACH = 17;
    private static final int RUN_TO_CALL = 24;
    private static final int SET_OPTIONS = 0x4200;
    private static final int GET_SIGNAL = 0x4202;
    private static final int SET_SIGNAL = 0x4203;
    private static final int GET_REGISTERS = 0x4204;
    private static final int SET_REGISTERS = 0x4205;
    private static final int SEIZE = 0x4206;
    private static final int INTERRUPT = 0x4207;
    private static final int GET_CALL = 0x420e;
    private static final int MARK_CALLS = 1;
    private static final int DIE_WITH_TRACER = 0x10_0000;
    private static final int GENERAL_REGISTERS = 1;

    private static final int NO_HANG = 1;
    private static final int KEEP = 0x100_0000;

    /** WEXITED, __WNOTHREAD and __WALL: whatever becomes of this thread's one tracee, whose id an exec may change. */
    private static final int OWN_TRACEE = 0x6000_0004;

    private static final int TRAPPED = 4;
    private static final int SIGTRAP = 5;
    private static final int STOPPED_BY_FILTER = SIGTRAP | 7 << 8;

    private final MemorySegment ptrace = Libc.function("ptrace");
    private final MemorySegment waitid = Libc.function("waitid");
    private final MemorySegment readMemory = Libc.function("process_vm_readv");
    private final MemorySegment info = Arena.ofAuto().allocate(128, 8);
    private final MemorySegment vectors = Arena.ofAuto().allocate(JAVA_LONG, 4);
    private final MemorySegment words = Arena.ofAuto().allocate(JAVA_LONG, 64);
    private final IntSupplier ownChild;
    private int tid;
    private int signal;

    /** The end of {@code ownChild} is left for the thread that waits for the command. */
    Tracer(IntSupplier ownChild) {
        this.ownChild = ownChild;
    }

    /** Whether the call gets as far as the kernel's own checks. No process has this id. */
    static boolean isCallable() {
        return Libc.invoke("ptrace", SEIZE, Integer.MAX_VALUE, 0, 0) == -Errno.ESRCH;
    }

    int tid() {
        return tid;
    }

    /** The signal that the thread gets when it is let go; 0 for none. */
    int signal() {
        return signal;
    }

    /** Gives 0 or minus errno. After 0, the thread must be awaited and released. */
    int seize(int thread) {
        tid = thread;
        int result = request(SEIZE, 0, MARK_CALLS);
        if (result == 0) {
            interrupt();
        }
        return result;
    }

    void interrupt() {
        request(INTERRUPT, 0, 0);
    }

    /** The report is left with the kernel, which then still delivers a pending signal if we die. */
    Stop await(boolean blocking) {
        int result;
        do {
            info.set(JAVA_INT, 16, 0);
            result = Libc.intOrErrno(waitid, 0, 0, info.address(), OWN_TRACEE | KEEP | (blocking ? 0 : NO_HANG));
        } while (result == -Errno.EINTR);
        signal = 0;
        if (result < 0) {
            return Stop.ENDED;
        } else if (info.get(JAVA_INT, 16) == 0) {
            return Stop.NONE;
        }
        tid = info.get(JAVA_INT, 16);
        int status = info.get(JAVA_INT, 24);
        if (info.get(JAVA_INT, 8) != TRAPPED) {
            if (tid != ownChild.getAsInt()) {
                // Its parent hears of its end only after we have.
                Libc.intOrErrno(waitid, 0, 0, info.address(), OWN_TRACEE);
            }
            return Stop.ENDED;
        } else if (status >> 8 != 0) {
            return (status & 0xff) == SIGTRAP ? Stop.INTERRUPTED : Stop.JOB_CONTROL;
        } else if (status == (SIGTRAP | 0x80)) {
            return Stop.CALL;
        }
        signal = status;
        return Stop.SIGNAL;
    }

    /** Lets the thread go on as if it had never been held. */
    void release() {
        // It fails if the thread has just been killed, and its end must then be passed on.
        while (request(DETACH, 0, signal) < 0 && await(true) != Stop.ENDED) {
            Thread.onSpinWait();
        }
    }

    /** Drops any signal. The thread must not outlive us now: its registers are not its own. */
    void runToCall() {
        request(SET_OPTIONS, 0, MARK_CALLS | DIE_WITH_TRACER);
        request(RUN_TO_CALL, 0, 0);
    }

    /** None if the thread has been killed. */
    long[] registers() {
        return transfer(GET_REGISTERS, words.byteSize()) < 0
                ? new long[0]
                : words.asSlice(0, vectors.getAtIndex(JAVA_LONG, 1) & -8).toArray(JAVA_LONG);
    }

    void setRegisters(long[] registers) {
        words.copyFrom(MemorySegment.ofArray(registers));
        transfer(SET_REGISTERS, 8L * registers.length);
    }

    /**
     * The kernel's copy of the first argument of the thread's last call; {@link #UNKNOWN} before Linux 5.3. It is shown
     * only at some kinds of stop, so this one is given such a label for a moment. To set the call's number and ask /proc
     * would overwrite the copy in newer kernels.
     */
    long firstArgument() {
        if (request(GET_SIGNAL, 0, info.address()) < 0) {
            return UNKNOWN;
        }
        int code = info.get(JAVA_INT, 8);
        info.set(JAVA_INT, 8, STOPPED_BY_FILTER);
        request(SET_SIGNAL, 0, info.address());
        int size = request(GET_CALL, words.byteSize(), words.address());
        info.set(JAVA_INT, 8, code);
        request(SET_SIGNAL, 0, info.address());
        return size >= 40 ? words.get(JAVA_LONG, 32) : UNKNOWN;
    }

    /** The words that end at an address: those of {@code bytes}, or as many as can be read. */
    long[] wordsBelow(long end, int bytes) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment copy = arena.allocate(bytes, Long.BYTES);
            for (long start = end - bytes; start < end; start = (start | 4095) + 1) {
                MemorySegment part = copy.asSlice(0, end - start);
                if (read(start, part) == part.byteSize()) {
                    return part.toArray(JAVA_LONG);
                }
            }
            return new long[0];
        }
    }

    /** Gives how many bytes could be read. */
    int read(long address, MemorySegment target) {
        vectors.setAtIndex(JAVA_LONG, 0, target.address());
        vectors.setAtIndex(JAVA_LONG, 1, target.byteSize());
        vectors.setAtIndex(JAVA_LONG, 2, address);
        vectors.setAtIndex(JAVA_LONG, 3, target.byteSize());
        return (int) Math.max(0, Libc.longOrErrno(readMemory, tid, vectors.address(), 1, vectors.address() + 16, 1, 0));
    }

    /** 0 where nothing can be read. */
    long word(long address) {
        return read(address, words.asSlice(0, Long.BYTES)) == Long.BYTES ? words.get(JAVA_LONG, 0) : 0;
    }

    private int transfer(int request, long size) {
        vectors.setAtIndex(JAVA_LONG, 0, words.address());
        vectors.setAtIndex(JAVA_LONG, 1, size);
        return request(request, GENERAL_REGISTERS, vectors.address());
    }

    private int request(int request, long address, long data) {
        return Libc.intOrErrno(ptrace, request, tid, address, data);
    }
}
