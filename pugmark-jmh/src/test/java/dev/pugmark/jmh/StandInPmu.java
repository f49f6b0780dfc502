package dev.pugmark.jmh;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.pugmark.linux.ring.ControlPage;
import dev.pugmark.linux.sys.CounterInstructions;
import dev.pugmark.linux.sys.Kernel;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A PMU whose counter is the processor's clock: the real path of a user-mode read, with an instruction that runs anywhere. */
final class StandInPmu implements Kernel, CounterInstructions {
    private static final CounterInstructions REAL = Kernel.real().instructions();

    private final MemorySegment page = Arena.global().allocate(4096, 8);

    StandInPmu() {
        page.set(JAVA_LONG, ControlPage.CAPABILITIES, ControlPage.CAN_READ_COUNTER | ControlPage.HAS_TIME);
        page.set(JAVA_INT, ControlPage.INDEX, 1);
        page.set(JAVA_SHORT, ControlPage.COUNTER_WIDTH, (short) 48);
        page.set(JAVA_SHORT, ControlPage.TIME_SHIFT, (short) 10);
        page.set(JAVA_INT, ControlPage.TIME_MULT, 400);
    }

    @Override
    public long counter(int number) {
        return REAL.cycles();
    }

    @Override
    public long cycles() {
        return REAL.cycles();
    }

    @Override
    public String whyMissing() {
        return REAL.whyMissing();
    }

    @Override
    public String name() {
        return "the clock's instruction";
    }

    @Override
    public CounterInstructions instructions() {
        return this;
    }

    @Override
    public long map(int fd, long offset, long length, boolean writable) {
        return page.address();
    }

    @Override
    public int pageSize() {
        return (int) page.byteSize();
    }

    @Override
    public int open(byte[] attr, int pid, int cpu, int groupFd, boolean cgroup) {
        return 0;
    }

    @Override
    public int control(int fd, Control request, long argument) {
        return 0;
    }

    @Override
    public long read(int fd, long address, int length) {
        throw new UnsupportedOperationException("the benchmark must make no system call");
    }

    @Override
    public int poll(MemorySegment descriptors, int count, int timeoutMillis) {
        throw new UnsupportedOperationException();
    }

    @Override
    public int threadId() {
        throw new UnsupportedOperationException();
    }

    @Override
    public void unmap(long address, long length) {}

    @Override
    public void close(int fd) {}
}
