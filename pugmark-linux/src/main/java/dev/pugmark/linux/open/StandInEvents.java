package dev.pugmark.linux.open;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.host.Permissions;
import dev.pugmark.linux.ring.Poller;
import dev.pugmark.linux.sys.CounterInstructions;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.sys.Libc;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Takes the kernel's place where it refuses perf events, so that a session runs as ever. Its rings stay empty. */
public abstract class StandInEvents implements Kernel {
    private static final int READ_AND_WRITE = 3;
    private static final int PRIVATE_AND_ANONYMOUS = 0x22;

    private final Kernel real = Kernel.real();
    private final Map<Integer, EventAttr> attrs = new ConcurrentHashMap<>();
    private final AtomicInteger lastDescriptor = new AtomicInteger();

    /** The cause and its remedy, if the kernel refuses even the simplest event; else null. */
    public static @Nullable String whyNeeded(Kernel kernel) {
        int errno = Diagnosis.probe(kernel, EventSpec.dummy(), Target.CALLER);
        return errno == Errno.EACCES || errno == Errno.EPERM || errno == Errno.ENOSYS
                ? new Diagnosis(kernel, Permissions.current()).explain(EventSpec.dummy(), Target.CALLER, false, errno)
                : null;
    }

    /** 0 if it can stand in for the event; else errno. */
    protected abstract int accept(EventAttr attr);

    /** What a read of the event gives. */
    protected abstract long[] counts(EventAttr attr);

    protected void setEnabled(EventAttr attr, boolean enabled) {}

    /** Whether all the measured threads have ended. */
    protected boolean hasEnded() {
        return false;
    }

    @Override
    public final int open(byte[] attr, int pid, int cpu, int groupFd, boolean cgroup) {
        EventAttr asked = EventAttr.read(Bytes.copyOf(attr, ByteOrder.nativeOrder(), "an event"));
        int errno = accept(asked);
        if (errno != 0) {
            return -errno;
        }
        int fd = lastDescriptor.incrementAndGet();
        attrs.put(fd, asked);
        if (asked.is(AttrField.ENABLE_ON_EXEC)) {
            setEnabled(asked, true);
        }
        return fd;
    }

    @Override
    public final long read(int fd, long address, int length) {
        MemorySegment counts = MemorySegment.ofArray(counts(requireNonNull(attrs.get(fd))));
        Libc.view(address, length).copyFrom(counts);
        return counts.byteSize();
    }

    @Override
    public final int control(int fd, Control request, long argument) {
        switch (request) {
            case ENABLE, DISABLE -> setEnabled(requireNonNull(attrs.get(fd)), request == Control.ENABLE);
            case ID -> Libc.view(argument, Long.BYTES).set(JAVA_LONG, 0, fd);
            case SET_OUTPUT, SET_FILTER, PAUSE_OUTPUT -> {}
        }
        return 0;
    }

    @Override
    public final long map(int fd, long offset, long length, boolean writable) {
        return Libc.longOrErrno(Libc.function("mmap"), 0, length, READ_AND_WRITE, PRIVATE_AND_ANONYMOUS, -1, 0);
    }

    @Override
    public final void unmap(long address, long length) {
        real.unmap(address, length);
    }

    @Override
    public final void close(int fd) {
        attrs.remove(fd);
    }

    @Override
    public final int poll(MemorySegment descriptors, int count, int timeoutMillis) {
        int hungUp = hasEnded() ? Poller.hangUpEvents(descriptors, count) : 0;
        return hungUp + real.poll(descriptors, 1, hungUp > 0 ? 0 : timeoutMillis);
    }

    @Override
    public final long allowDescriptors(long wanted) {
        return wanted;
    }

    @Override
    public final int pageSize() {
        return real.pageSize();
    }

    @Override
    public final int threadId() {
        return real.threadId();
    }

    @Override
    public final CounterInstructions instructions() {
        return real.instructions();
    }
}
