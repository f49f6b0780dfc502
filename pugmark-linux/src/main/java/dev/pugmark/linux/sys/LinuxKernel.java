package dev.pugmark.linux.sys;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** The real system calls. */
final class LinuxKernel implements Kernel {
    private static final int CLOSE_ON_EXEC = 8;
    private static final int PID_IS_CGROUP = 4;
    private static final int PROT_READ = 1;
    private static final int PROT_WRITE = 2;
    private static final int MAP_SHARED = 1;
    private static final int READS_BEFORE_LINKING = 256;

    private static final class Functions {
        static final MemorySegment SYSCALL = Libc.function("syscall");
        static final MemorySegment IOCTL = Libc.function("ioctl");
        static final MemorySegment POLL = Libc.function("poll");
    }

    /** A handle that does not save errno is faster and never allocates, but is not worth linking for a few reads. */
    @SuppressWarnings("restricted")
    private static final class DirectRead {
        private static final MethodHandle HANDLE = Linker.nativeLinker()
                .downcallHandle(
                        Functions.SYSCALL,
                        FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                        Linker.Option.firstVariadicArg(1));

        static long read(long number, long fd, long address, long length) {
            try {
                return (long) HANDLE.invokeExact(number, fd, address, length);
            } catch (Throwable impossible) {
                throw new AssertionError(impossible);
            }
        }
    }

    private final Platform platform;
    private int reads;

    private LinuxKernel(Platform platform) {
        this.platform = platform;
    }

    static Kernel instance() {
        return new LinuxKernel(Platform.current());
    }

    @Override
    public int open(byte[] attr, int pid, int cpu, int groupFd, boolean cgroup) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment copy = arena.allocate(attr.length, 8).copyFrom(MemorySegment.ofArray(attr));
            int flags = CLOSE_ON_EXEC | (cgroup ? PID_IS_CGROUP : 0);
            return (int) Libc.longOrErrno(
                    Functions.SYSCALL, platform.calls().perfEventOpen(), copy.address(), pid, cpu, groupFd, flags);
        }
    }

    @Override
    public long read(int fd, long address, int length) {
        if (reads < READS_BEFORE_LINKING) {
            reads++;
        } else {
            long result = DirectRead.read(platform.calls().read(), fd, address, length);
            if (result >= 0) {
                return result;
            }
        }
        return Libc.longOrErrno(Functions.SYSCALL, platform.calls().read(), fd, address, length, 0, 0);
    }

    @Override
    public int control(int fd, Control request, long argument) {
        long code = switch (request) {
            case ENABLE -> platform.plainRequest(0);
            case DISABLE -> platform.plainRequest(1);

            case SET_OUTPUT -> platform.plainRequest(5);
            case SET_FILTER -> platform.writeRequest(6, Long.BYTES);
            case ID -> platform.readRequest(7, Long.BYTES);
            case PAUSE_OUTPUT -> platform.writeRequest(9, Integer.BYTES);
        };
        return Libc.intOrErrno(Functions.IOCTL, fd, code, argument, 0);
    }

    @Override
    public long map(int fd, long offset, long length, boolean writable) {
        int protection = PROT_READ | (writable ? PROT_WRITE : 0);
        return Libc.longOrErrno(Libc.function("mmap"), 0, length, protection, MAP_SHARED, fd, offset);
    }

    @Override
    public void unmap(long address, long length) {
        Libc.invoke("munmap", address, length);
    }

    @Override
    public void close(int fd) {
        Libc.invoke("close", fd);
    }

    @Override
    public int poll(MemorySegment descriptors, int count, int timeoutMillis) {
        return Libc.intOrErrno(Functions.POLL, descriptors.address(), count, timeoutMillis, 0);
    }

    @Override
    public int pageSize() {
        return Libc.invoke("getpagesize");
    }

    @Override
    public int threadId() {
        return (int) Libc.call(Functions.SYSCALL, platform.calls().getThreadId(), 0, 0, 0, 0, 0);
    }

    @Override
    public CounterInstructions instructions() {
        return NativeInstructions.INSTANCE;
    }
}
