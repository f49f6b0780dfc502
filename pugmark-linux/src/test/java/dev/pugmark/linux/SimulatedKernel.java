package dev.pugmark.linux;

import dev.pugmark.bytes.Bytes;
import dev.pugmark.linux.count.KernelOverride;
import dev.pugmark.linux.sys.CounterInstructions;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.sys.Libc;
import dev.pugmark.records.AttrField;
import dev.pugmark.records.EventAttr;
import dev.pugmark.records.SampleType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** Plays what no machine at hand shows: a PMU with its mapped page, older kernels, and a refused second mmap. */
public final class SimulatedKernel implements Kernel, CounterInstructions {
    public static final int PAGE = 4096;

    /** An open event. Tests set its fields as the kernel and the hardware would. */
    public static final class SimulatedEvent {
        public final EventAttr attr;
        public final MemorySegment memory = Arena.ofAuto().allocate(PAGE * 64L, PAGE);
        public final List<SimulatedEvent> group = new ArrayList<>();
        public long value;
        public long enabled;
        public long running;
        public boolean evicted;
        public boolean mapped;
        public boolean closed;

        SimulatedEvent(EventAttr attr) {
            this.attr = attr;
        }
    }

    public final List<SimulatedEvent> events = new ArrayList<>();

    /** The errno with which an attr is refused, or 0. */
    public java.util.function.ToIntFunction<EventAttr> refusal = _ -> 0;

    public Consumer<SimulatedEvent> onOpen = _ -> {};
    public Runnable onRead = () -> {};
    public int groupLimit = 4;
    public int reads;
    public java.util.function.IntToLongFunction hardware = _ -> 0;
    public long clock;

    /** Runs {@code action} with this kernel under the public API. */
    public <T> T under(Supplier<T> action) {
        return ScopedValue.where(KernelOverride.SUBSTITUTE, this).call(action::get);
    }

    public List<SimulatedEvent> open() {
        return events.stream().filter(event -> !event.closed).toList();
    }

    @Override
    public int open(byte[] attr, int pid, int cpu, int groupFd, boolean cgroup) {
        SimulatedEvent event = new SimulatedEvent(EventAttr.read(Bytes.copyOf(attr, ByteOrder.nativeOrder(), "attr")));
        SimulatedEvent leader = groupFd < 0 ? event : events.get(groupFd);
        int errno = leader.group.size() >= groupLimit ? Errno.EINVAL : refusal.applyAsInt(event.attr);
        if (errno != 0) {
            return -errno;
        }
        onOpen.accept(event);
        leader.group.add(event);
        events.add(event);
        return events.size() - 1;
    }

    @Override
    public long read(int fd, long address, int length) {
        reads++;
        SimulatedEvent event = events.get(fd);
        onRead.run();
        if (event.evicted) {
            return 0;
        }
        boolean grouped = (event.attr.get(AttrField.READ_FORMAT) & SampleType.READ_GROUP) != 0;
        long[] words = LongStream.concat(
                        LongStream.of(grouped ? event.group.size() : event.value, event.enabled, event.running),
                        event.group.stream().filter(_ -> grouped).mapToLong(member -> member.value))
                .toArray();
        Libc.view(address, length).copyFrom(MemorySegment.ofArray(words));
        return 8L * words.length;
    }

    @Override
    public int control(int fd, Control request, long argument) {
        return 0;
    }

    /** As under CONFIG_PERF_USE_VMALLOC, every second mapping is refused. */
    @Override
    public long map(int fd, long offset, long length, boolean writable) {
        SimulatedEvent event = events.get(fd);
        if (event.mapped) {
            return -Errno.EINVAL;
        }
        if (length > event.memory.byteSize()) {
            return -Errno.EPERM;
        }
        event.mapped = true;
        return event.memory.address();
    }

    @Override
    public void unmap(long address, long length) {
        events.stream().filter(event -> event.memory.address() == address).forEach(event -> event.mapped = false);
    }

    @Override
    public void close(int fd) {
        events.get(fd).closed = true;
    }

    @Override
    public int poll(MemorySegment descriptors, int count, int timeoutMillis) {
        return 0;
    }

    @Override
    public int pageSize() {
        return PAGE;
    }

    @Override
    public int threadId() {
        return 1;
    }

    @Override
    public CounterInstructions instructions() {
        return this;
    }

    @Override
    public String whyMissing() {
        return null;
    }

    @Override
    public String name() {
        return "a stand-in";
    }

    @Override
    public long counter(int number) {
        return hardware.applyAsLong(number);
    }

    @Override
    public long cycles() {
        return clock;
    }
}
