package dev.pugmark.linux.record;

import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.keep.RunningKernel;
import dev.pugmark.linux.keep.ThisSystem;
import dev.pugmark.linux.keep.Vdso;
import dev.pugmark.linux.open.OpenEvent;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.write.RecordSink;
import dev.pugmark.linux.write.RecordedEvent;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.SampleType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a recording needs before its first sample: the events, the header sections and the state of the machine. */
final class Prologue {
    final RecordClock clock = new RecordClock();

    private final RecordOptions options;
    private final List<OpenEvent> events;
    private final Map<Integer, byte[]> sections;
    private final @Nullable RunningKernel kernel;
    private final @Nullable Vdso vdso = Vdso.ofThisProcess();

    Prologue(RecordOptions options, List<OpenEvent> events, Consumer<String> remarks) {
        this.options = options;
        this.events = events;
        sections = HostSections.of(options);
        boolean samplesKernel = false;
        Set<String> tracepoints = new TreeSet<>();
        for (OpenEvent event : events) {
            samplesKernel |= !event.spec().attr().is(AttrField.EXCLUDE_KERNEL);
            if (!event.spec().setting(EventSpec.TRACEPOINT).isEmpty()) {
                tracepoints.add(event.spec().setting(EventSpec.TRACEPOINT));
            }
        }
        if (!tracepoints.isEmpty()) {
            sections.put(
                    Feature.TRACING_DATA,
                    TracingSection.of(
                            options.sysfs.tracefs(), tracepoints, Kernel.real().pageSize()));
        }
        if ((options.sampleFields & (SampleType.ADDR | SampleType.PHYS_ADDR)) != 0) {
            HostSections.addMemoryTopology(sections);
        }
        kernel = samplesKernel ? RunningKernel.read() : null;
        if (kernel != null && kernel.textAddress() == 0) {
            remarks.accept(
                    "the kernel hides its addresses, so its functions will have no names; to see them: sudo sysctl"
                            + " kernel.kptr_restrict=0 kernel.perf_event_paranoid=1");
        }
    }

    /** Only for this machine's own kernel. */
    void readClock() {
        clock.hasReached(options.clock != null ? options.clock.now() : new ThisSystem().eventClock());
    }

    /** Null if no event samples the kernel. */
    @Nullable
    RunningKernel kernel() {
        return kernel;
    }

    @Nullable
    Vdso vdso() {
        return vdso;
    }

    SyntheticRecords newRecords() {
        boolean dataMappings = false;
        for (OpenEvent event : events) {
            dataMappings |= event.spec().attr().is(AttrField.MMAP_DATA);
        }
        return new SyntheticRecords(events.getFirst().spec().attr(), dataMappings);
    }

    /** {@code running} names the processes whose state the kernel will not report, since it is older than the file. */
    void write(RecordSink sink, RecordScanner scanner, Collection<Integer> running, int commandPid) {
        sink.start(described(), sections);
        SyntheticRecords records = newRecords();
        records.idIndex(events, commandPid);
        if (kernel != null) {
            records.kernel(kernel);
        }
        Set<Integer> done = new HashSet<>();
        for (int id : options.scope.isCpuWide() ? KernelFiles.numberedEntries("/proc") : running) {
            records.process(id, done);
        }
        ByteBuffer buffer = records.toBuffer();
        scanner.scanExisting(buffer);
        sink.records(buffer);
    }

    private List<RecordedEvent> described() {
        List<RecordedEvent> described = new ArrayList<>();
        for (OpenEvent event : events) {
            List<Long> ids = new ArrayList<>();
            for (OpenEvent.Instance instance : event.instances()) {
                ids.add(instance.descriptor().id());
            }
            int followers = 0;
            for (OpenEvent other : events) {
                followers += other.leader().equals(event) ? 1 : 0;
            }
            described.add(new RecordedEvent(
                    event.spec().name(), event.spec().attr(), ids, event.groupName(), Math.max(1, followers)));
        }
        return described;
    }
}
