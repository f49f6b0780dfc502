package dev.pugmark.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.linux.count.KernelOverride;
import dev.pugmark.linux.ring.ControlPage;
import dev.pugmark.linux.sys.CounterInstructions;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.sys.Libc;
import dev.pugmark.linux.write.Encoder;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** Plays what no machine at hand shows: a PMU with its mapped page, rings and AUX areas, many CPUs, older kernels, and a refused second mmap. */
public final class SimulatedKernel implements Kernel, CounterInstructions {
    public static final int PAGE = 4096;

    /** An open event. Tests set its fields as the kernel and the hardware would. */
    public static final class SimulatedEvent {
        public final EventAttr attr;
        public final int thread;
        public final int cpu;
        public final long id;
        public final List<SimulatedEvent> group = new ArrayList<>();
        public long value;
        public long enabled;
        public long running;
        public boolean evicted;
        public boolean mapped;
        public boolean closed;

        public boolean isOn;
        public boolean hasHungUp;

        /** The event into whose ring and AUX area it writes. */
        public SimulatedEvent output = this;

        private MemorySegment memory;
        private MemorySegment ring;
        private MemorySegment aux;
        private boolean overwritesAux;

        SimulatedEvent(EventAttr attr, int thread, int cpu, long id) {
            this.attr = attr;
            this.thread = thread;
            this.cpu = cpu;
            this.id = id;
            isOn = !attr.is(AttrField.DISABLED);
        }

        public MemorySegment memory() {
            memory = memory == null ? Arena.ofAuto().allocate(PAGE * 64L, PAGE) : memory;
            return memory;
        }

        /** Puts a record in its ring, which must have room. */
        public void write(Encoder record) {
            long head = output.memory.get(JAVA_LONG, ControlPage.DATA_HEAD);
            for (byte next : record.toArray()) {
                output.ring.set(JAVA_BYTE, head++ % output.ring.byteSize(), next);
            }
            output.memory.set(JAVA_LONG, ControlPage.DATA_HEAD, head);
        }

        /** Starts a sample with its id, address, thread, time, CPU and period, as far as the attr asks for them. */
        public Encoder sample(long ip, int pid, int tid, long time) {
            Encoder out = new Encoder().beginRecord(RecordType.SAMPLE, Misc.USER);
            if (attr.samples(SampleType.IDENTIFIER)) {
                out.u64(id);
            }
            out.u64(ip).u32(pid).u32(tid).u64(time);
            if (attr.samples(SampleType.CPU)) {
                out.u32(cpu).u32(0);
            }
            return attr.samples(SampleType.PERIOD) ? out.u64(1) : out;
        }

        /** Traces, if it is on. As in perf_aux_output_begin, an event that finds no room is disabled without a record. */
        public void trace(byte[] bytes) {
            long head = output.memory.get(JAVA_LONG, ControlPage.AUX_HEAD);
            long tail = output.memory.get(JAVA_LONG, ControlPage.AUX_TAIL);
            for (int i = 0; i < bytes.length && isOn; i++) {
                isOn = output.overwritesAux || head - tail < output.aux.byteSize();
                if (isOn) {
                    output.aux.set(JAVA_BYTE, head++ % output.aux.byteSize(), bytes[i]);
                }
            }
            output.memory.set(JAVA_LONG, ControlPage.AUX_HEAD, head);
        }
    }

    public final List<SimulatedEvent> events = new ArrayList<>();

    /** The errno with which an attr is refused, or 0. */
    public java.util.function.ToIntFunction<EventAttr> refusal = _ -> 0;

    /** The same, for what depends on the thread or CPU. */
    public java.util.function.ToIntFunction<SimulatedEvent> placeRefusal = _ -> 0;

    public long mostDescriptors = 1 << 20;
    public int mostPolled;
    public Runnable onPoll = () -> {};
    public Consumer<SimulatedEvent> onEnable = _ -> {};
    public Consumer<SimulatedEvent> onDisable = _ -> {};
    public Consumer<SimulatedEvent> onOpen = _ -> {};
    public Runnable onRead = () -> {};
    public int groupLimit = 4;
    public int reads;
    public java.util.function.IntToLongFunction hardware = _ -> 0;
    public long clock;
    private final Map<Long, SimulatedEvent> mappings = new HashMap<>();

    /** Runs {@code action} with this kernel under the public API. */
    public <T> T under(Supplier<T> action) {
        return ScopedValue.where(KernelOverride.SUBSTITUTE, this).call(action::get);
    }

    public List<SimulatedEvent> open() {
        return events.stream().filter(event -> !event.closed).toList();
    }

    @Override
    public int open(byte[] attr, int pid, int cpu, int groupFd, boolean cgroup) {
        SimulatedEvent event = new SimulatedEvent(
                EventAttr.read(Bytes.copyOf(attr, ByteOrder.nativeOrder(), "attr")), pid, cpu, events.size() + 1L);
        SimulatedEvent leader = groupFd < 0 ? event : events.get(groupFd);
        int errno = leader.group.size() >= groupLimit ? Errno.EINVAL : refusal.applyAsInt(event.attr);
        errno = errno != 0 ? errno : placeRefusal.applyAsInt(event);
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
        SimulatedEvent event = events.get(fd);
        switch (request) {
            case ENABLE, DISABLE -> {
                event.isOn = request == Control.ENABLE;
                (event.isOn ? onEnable : onDisable).accept(event);
            }
            case ID -> Libc.view(argument, Long.BYTES).set(JAVA_LONG, 0, event.id);
            case SET_OUTPUT -> {
                SimulatedEvent owner = events.get((int) argument);
                if (owner.cpu != event.cpu || (owner.cpu < 0 && owner.thread != event.thread)) {
                    return -Errno.EINVAL;
                }
                event.output = owner;
            }
            default -> {}
        }
        return 0;
    }

    @Override
    public long allowDescriptors(long wanted) {
        return mostDescriptors;
    }

    /** As under CONFIG_PERF_USE_VMALLOC, every second mapping is refused. */
    @Override
    public long map(int fd, long offset, long length, boolean writable) {
        SimulatedEvent event = events.get(fd);
        if (offset != 0) {
            event.aux = Arena.ofAuto().allocate(length, PAGE);
            event.overwritesAux = !writable;
            return event.aux.address();
        }
        if (event.mapped) {
            return -Errno.EINVAL;
        }
        if (length > event.memory().byteSize()) {
            return -Errno.EPERM;
        }
        event.mapped = true;
        event.ring = event.memory.asSlice(PAGE, length - PAGE);
        mappings.put(event.memory.address(), event);
        return event.memory.address();
    }

    @Override
    public void unmap(long address, long length) {
        SimulatedEvent event = mappings.remove(address);
        if (event != null) {
            event.mapped = false;
        }
    }

    @Override
    public void close(int fd) {
        events.get(fd).closed = true;
    }

    @Override
    public int poll(MemorySegment descriptors, int count, int timeoutMillis) {
        mostPolled = Math.max(mostPolled, count);
        if (timeoutMillis > 0) {
            onPoll.run();
        }
        int ready = 0;
        // The first is the poller's own, real descriptor.
        for (long at = 8; at < 8L * count; at += 8) {
            int fd = descriptors.get(JAVA_INT, at);
            boolean hungUp = fd >= 0 && events.get(fd).hasHungUp;
            descriptors.set(JAVA_SHORT, at + 6, (short) (hungUp ? 0x10 : 0));
            ready += hungUp ? 1 : 0;
        }
        return ready;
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
