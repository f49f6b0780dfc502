package dev.pugmark.linux.record;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.linux.FakeSysfs;
import dev.pugmark.linux.Live;
import dev.pugmark.linux.event.EventGroup;
import dev.pugmark.linux.ring.ControlPage;
import dev.pugmark.linux.sys.CounterInstructions;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.sys.Libc;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.EventNames;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Records SPE on the real kernel, with a dummy event and memory of ours standing in for the hardware. */
class TraceRecordingTest {
    private static final int SPE_TYPE = 77;
    private static final int RECORDS = 300;

    @TempDir
    Path folder;

    @Test
    void perfDecodesTheTraceThatPassedThroughAnAuxArea() {
        Live.requirePerfEvents();
        FakeSysfs machine = new FakeSysfs(folder.resolve("sys")).spe();
        RecordOptions options = new RecordOptions();
        options.sysfs = machine.sysfs();
        options.events = machine.parser().parse("arm_spe_0/load_filter=1/u");
        options.command = List.of("sleep", "0.3");
        options.output = folder.resolve("spe.data");
        options.keepBinaries = false;
        options.catchSignals = false;
        options.auxPages = 1;
        SpeKernel kernel = new SpeKernel();
        Recorder.Result result = new Recorder(options, _ -> {}, kernel).run();

        assertThat(result.traceBytes()).isEqualTo(kernel.head).isGreaterThan(kernel.area.byteSize());
        List<String> expected = IntStream.range(0, RECORDS)
                .mapToObj(i -> "VA 0x" + Long.toHexString(0x7000_0000L + 64L * i))
                .toList();
        for (String perf : List.of(Prerequisites.tool("perf"), Prerequisites.newPerf())) {
            String dump = Run.in(folder, perf, "report", "-D", "-i", options.output)
                    .succeeded()
                    .out();
            assertThat(Pattern.compile("VA 0x\\w+")
                            .matcher(dump)
                            .results()
                            .map(java.util.regex.MatchResult::group)
                            .toList())
                    .isEqualTo(expected);
        }
    }

    @Test
    void askingForPhysicalAddressesTurnsThemOnInTheHardware() {
        FakeSysfs machine = new FakeSysfs(folder).spe();
        RecordOptions options = new RecordOptions();
        options.sysfs = machine.sysfs();
        options.events = machine.parser().parse("arm_spe//");
        options.sampleFields = SampleType.PHYS_ADDR;
        List<EventGroup> groups = new SamplingPlan(options, _ -> {}).groups();
        assertThat(groups.getFirst().leader().attr().config()).isEqualTo(3);
        assertThat(groups.getLast().leader().attr().is(AttrField.CONTEXT_SWITCH))
                .isTrue();
    }

    /** Writes a third of the trace into the first AUX area at each poll, then stops as at a truncation until enabled. */
    private static final class SpeKernel implements Kernel {
        private final Kernel real = Kernel.real();
        private final MemorySegment area = Arena.ofAuto().allocate(real.pageSize(), 8);
        private final List<MemorySegment> others = new ArrayList<>();
        private MemorySegment page;
        private int tracedFd = -1;
        private boolean truncated;
        private int written;
        private long head;

        @Override
        public int open(byte[] bytes, int pid, int cpu, int groupFd, boolean cgroup) {
            EventAttr attr = EventAttr.read(Bytes.copyOf(bytes, ByteOrder.nativeOrder(), "attr"));
            attr = attr.type() == SPE_TYPE
                    ? attr.with(AttrField.TYPE, EventAttr.TYPE_SOFTWARE).with(AttrField.CONFIG, EventNames.DUMMY)
                    : attr;
            return real.open(attr.toBytes(ByteOrder.nativeOrder()), pid, cpu, groupFd, cgroup);
        }

        @Override
        public long map(int fd, long offset, long length, boolean writable) {
            if (offset != 0) {
                tracedFd = others.isEmpty() ? fd : tracedFd;
                others.add(others.isEmpty() ? area : Arena.ofAuto().allocate(length, 8));
                return others.getLast().address();
            }
            long address = real.map(fd, offset, length, writable);
            page = page == null ? Libc.view(address, length) : page;
            return address;
        }

        @Override
        public void unmap(long address, long length) {
            if (others.stream().noneMatch(other -> other.address() == address)) {
                real.unmap(address, length);
            }
        }

        @Override
        public int poll(MemorySegment descriptors, int count, int timeoutMillis) {
            for (int end = Math.min(RECORDS, written + (truncated ? 0 : RECORDS / 3)); written < end; written++) {
                // Packets: the instruction's address, the data's address, and the time that ends a record.
                ByteBuffer record = ByteBuffer.allocate(27).order(ByteOrder.LITTLE_ENDIAN);
                record.put((byte) 0xb0).putLong(0x400000).put((byte) 0xb2).putLong(0x7000_0000L + 64L * written);
                for (byte next :
                        record.put((byte) 0x71).putLong(1000L + written).array()) {
                    area.set(JAVA_BYTE, head++ % area.byteSize(), next);
                }
            }
            page.set(JAVA_LONG, ControlPage.AUX_HEAD, head);
            truncated = true;
            return real.poll(descriptors, count, timeoutMillis);
        }

        @Override
        public long read(int fd, long address, int length) {
            return real.read(fd, address, length);
        }

        @Override
        public int control(int fd, Control request, long argument) {
            if (fd == tracedFd && request == Control.ENABLE) {
                // With no room made, the kernel would stop the event again at once.
                truncated = page.get(JAVA_LONG, ControlPage.AUX_TAIL) != head;
            }
            return real.control(fd, request, argument);
        }

        @Override
        public void close(int fd) {
            real.close(fd);
        }

        @Override
        public int pageSize() {
            return real.pageSize();
        }

        @Override
        public int threadId() {
            return real.threadId();
        }

        @Override
        public CounterInstructions instructions() {
            return real.instructions();
        }
    }
}
