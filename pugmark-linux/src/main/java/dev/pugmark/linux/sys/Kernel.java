package dev.pugmark.linux.sys;

import java.lang.foreign.MemorySegment;

/**
 * All that counting and recording ask of the kernel and the processor. A failure is returned as minus errno. Tests put
 * a simulation here for what no real machine at hand can show.
 */
public interface Kernel {
    /** The running kernel. */
    static Kernel real() {
        return LinuxKernel.instance();
    }

    /** {@code perf_event_open}: a descriptor that is closed on exec. With {@code cgroup}, {@code pid} is a folder's. */
    int open(byte[] attr, int pid, int cpu, int groupFd, boolean cgroup);

    /** Reads into native memory, and gives the number of bytes. */
    long read(int fd, long address, int length);

    int control(int fd, Control request, long argument);

    /** Maps part of an event's descriptor, and gives the address. */
    long map(int fd, long offset, long length, boolean writable);

    void unmap(long address, long length);

    void close(int fd);

    /** {@code poll} on an array of {@code struct pollfd}. */
    int poll(MemorySegment descriptors, int count, int timeoutMillis);

    /** Raises the limit on open files if {@code wanted} is over it, and gives the limit then in force. */
    default long allowDescriptors(long wanted) {
        if (Limit.OPEN_FILES.soft() < wanted) {
            Limit.OPEN_FILES.setSoft(Limit.OPEN_FILES.hard());
        }
        return Limit.OPEN_FILES.soft();
    }

    int pageSize();

    /** The kernel's id of the calling thread. */
    int threadId();

    /** The instructions that read counters in user mode. */
    CounterInstructions instructions();

    /** The {@code ioctl} requests of an event. */
    enum Control {
        ENABLE,
        DISABLE,
        SET_OUTPUT,
        SET_FILTER,
        ID,
        PAUSE_OUTPUT
    }
}
