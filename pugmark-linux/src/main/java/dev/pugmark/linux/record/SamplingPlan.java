package dev.pugmark.linux.record;

import static dev.pugmark.base.bytes.Failures.refuseIf;

import dev.pugmark.linux.event.EventCatalog;
import dev.pugmark.linux.event.EventGroup;
import dev.pugmark.linux.event.EventParser;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.event.Pmu;
import dev.pugmark.linux.event.ToolEvent;
import dev.pugmark.linux.host.Permissions;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.SampleType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Turns the options into the attrs that a recording opens. */
final class SamplingPlan {
    /** perf 6.1 cannot unwind a stack copy without the mappings of a binary's first pages, which hold no code. */
    private static final long NEED_DATA_MAPPINGS = SampleType.ADDR | SampleType.STACK_USER;

    private final RecordOptions options;
    private final long frequency;
    private final Consumer<String> remarks;

    SamplingPlan(RecordOptions options, Consumer<String> remarks) {
        this.options = options;
        this.remarks = remarks;
        refuseIf(options.frequency != 0 && options.period != 0, "give a frequency (-F) or a period (-c), not both");
        long wanted = options.frequency == 0 ? options.usualFrequency : options.frequency;
        frequency = Math.min(wanted, Permissions.setting("perf_event_max_sample_rate", 100_000));
        if (frequency < wanted && wanted != RecordOptions.HIGHEST_FREQUENCY && options.period == 0) {
            remarks.accept("sampling at " + frequency + " Hz, the kernel's limit; to raise it: sudo sysctl"
                    + " kernel.perf_event_max_sample_rate=" + wanted);
        }
    }

    List<EventGroup> groups() {
        List<EventGroup> wanted = options.events.isEmpty()
                ? new EventParser(new EventCatalog(options.sysfs, null)).parse(options.callGraph.usualEvent())
                : options.events;
        List<EventGroup> groups = new ArrayList<>();
        for (EventGroup group : wanted) {
            // A trace's event goes first, so that it owns the rings, which its AUX areas must follow.
            groups.add(TraceSource.of(group.leader()) == null ? groups.size() : 0, sampled(group));
        }
        if (options.offCpu) {
            WaitRecording.wakeUps(options).forEach(group -> groups.add(sampled(group)));
        }
        boolean deferred = false;
        long sampled = 0;
        boolean traced = TraceSource.of(groups.getFirst().leader()) != null;
        TraceSource source = TraceSource.of(groups.getFirst().leader());
        refuseIf(
                options.snapshot && (source == null || !source.takesSnapshots()),
                "snapshots (-S) need -e intel_pt// or -e cs_etm//");
        refuseIf(
                !options.addressFilter.isEmpty() && (source == null || !source.takesFilters()),
                "address filters need -e intel_pt// or -e cs_etm//");
        refuseIf(
                traced && (options.overwrite || options.compression != 0),
                "a trace cannot be recorded with --overwrite or -z");
        for (EventGroup group : groups) {
            for (EventSpec member : group.members()) {
                sampled |= UnwindingSink.stored(member.attr()).sampleType();
                deferred |= member.attr().is(AttrField.DEFER_CALLCHAIN);
            }
        }
        boolean pokes = options.keepsKernelCode
                || (traced && followsKernelCode(groups.getFirst().leader()));
        // The kernel reports a change to its code only to the events of the task that makes it, or of its CPU.
        boolean pokesApart = pokes && !coversTheMachine();
        if (traced || needsTrackingEvent(groups.getFirst().leader())) {
            EventSpec tracking = tracking(sideBand(traced), sampled, deferred, pokes, pokesApart);
            // Context switches tell a decoder which thread each part of a CPU's trace belongs to.
            groups.add(new EventGroup(traced ? tracking.with(AttrField.CONTEXT_SWITCH, 1) : tracking));
        } else {
            List<EventSpec> members = new ArrayList<>(groups.getFirst().members());
            members.set(0, tracking(members.getFirst(), sampled, deferred, pokes, pokesApart));
            groups.set(0, new EventGroup(groups.getFirst().name(), members));
        }
        if (pokesApart) {
            groups.add(new EventGroup(sideBand(traced)
                    .with(AttrField.TEXT_POKE, 1)
                    .with(AttrField.KSYMBOL, 1)
                    .with(EventSpec.Trait.WHOLE_MACHINE)));
        }
        return groups.size() > 1 || groups.getFirst().members().size() > 1 ? identified(groups) : groups;
    }

    /** Mappings must be recorded always and everywhere, and must not be overwritten. */
    private boolean needsTrackingEvent(EventSpec first) {
        return options.delayMillis != 0
                || !options.control.isEmpty()
                || options.overwrite
                || !first.cpus().isEmpty()
                || !first.setting(EventSpec.CGROUP).isEmpty()
                || (options.scope.isCpuWide() && !coversTheMachine());
    }

    private boolean coversTheMachine() {
        return options.scope.cpus().equals(options.sysfs.topology().online());
    }

    private EventSpec sideBand(boolean traced) {
        return common(EventSpec.dummy().with(AttrField.SAMPLE_PERIOD, 1).with(EventSpec.Trait.TRACKING))
                .plus(AttrField.SAMPLE_TYPE, traced ? SampleType.CPU : 0);
    }

    private EventGroup sampled(EventGroup group) {
        List<EventSpec> members = new ArrayList<>();
        boolean leaderReadsAll = group.leader().has(EventSpec.Trait.SAMPLE_READ);
        for (EventSpec member : group.members()) {
            EventSpec event = sampled(member);
            if (leaderReadsAll || member.has(EventSpec.Trait.SAMPLE_READ)) {
                event = event.plus(AttrField.SAMPLE_TYPE, SampleType.READ)
                        .plus(AttrField.READ_FORMAT, group.members().size() > 1 ? SampleType.READ_GROUP : 0);
            }
            boolean silent = leaderReadsAll && !members.isEmpty();
            members.add(silent ? event.with(AttrField.FREQ, 0).with(AttrField.SAMPLE_PERIOD, 0) : event);
        }
        return new EventGroup(group.name(), members);
    }

    private EventSpec sampled(EventSpec plain) {
        ToolEvent.refuse(plain);
        TraceSource source = TraceSource.of(plain);
        if (source != null) {
            Pmu pmu = options.sysfs.matching(plain.pmu()).getFirst();
            EventSpec configured = source.configure(plain, pmu, options);
            source.warn(configured, pmu, options, remarks);
            return common(configured).plus(AttrField.SAMPLE_TYPE, SampleType.CPU);
        }
        EventSpec event = common(rate(plain)).plus(AttrField.SAMPLE_TYPE, options.sampleFields);
        event = event.with(AttrField.WRITE_BACKWARD, options.overwrite);
        int type = event.attr().type();
        if (event.attr().is(AttrField.FREQ)) {
            event = event.plus(AttrField.SAMPLE_TYPE, SampleType.PERIOD);
        }
        if (type == EventAttr.TYPE_TRACEPOINT) {
            event = event.plus(AttrField.SAMPLE_TYPE, SampleType.RAW | SampleType.CPU | SampleType.PERIOD);
        }
        if (options.branchFilter != 0) {
            refuseIf(
                    options.callGraph.mode() == CallGraph.Mode.LBR,
                    "--call-graph lbr and -b or -j need the same hardware; choose one");
            event = event.plus(AttrField.SAMPLE_TYPE, SampleType.BRANCH_STACK)
                    .with(AttrField.BRANCH_SAMPLE_TYPE, options.branchFilter);
        }
        String own = event.setting("call-graph");
        String size = event.setting("stack-size");
        CallGraph graph = own.isEmpty() ? options.callGraph : CallGraph.parse(size.isEmpty() ? own : own + "," + size);
        if (graph.mode() == CallGraph.Mode.AUTO && graph.size() == 0) {
            long rate = event.attr().is(AttrField.FREQ)
                    ? event.attr().get(AttrField.SAMPLE_PERIOD)
                    : RecordOptions.USUAL_FREQUENCY;
            graph = new CallGraph(graph.mode(), StackCopySize.choose(options, Math.max(1, rate)), false);
        }
        return graph.applyTo(event);
    }

    /** An event's own term wins; then the flags; then every hit for events that are rare by nature. */
    private EventSpec rate(EventSpec event) {
        int type = event.attr().type();
        if (event.isSampling()) {
            return event;
        }
        if (options.period != 0) {
            return event.with(AttrField.SAMPLE_PERIOD, options.period);
        }
        if (options.frequency == 0 && (type == EventAttr.TYPE_TRACEPOINT || type == EventAttr.TYPE_BREAKPOINT)) {
            return event.with(AttrField.SAMPLE_PERIOD, 1);
        }
        return event.with(AttrField.FREQ, 1).with(AttrField.SAMPLE_PERIOD, frequency);
    }

    private EventSpec common(EventSpec event) {
        long cpu = options.scope.isCpuWide() ? SampleType.CPU : options.sampleFields & SampleType.CPU;
        EventSpec result = event.plus(AttrField.SAMPLE_TYPE, SampleType.IP | SampleType.TID | SampleType.TIME | cpu)
                .with(AttrField.SAMPLE_ID_ALL, 1)
                .with(AttrField.READ_FORMAT, SampleType.READ_ID | SampleType.READ_LOST);
        Clock clock = options.clock;
        return clock == null ? result : result.with(AttrField.USE_CLOCKID, 1).with(AttrField.CLOCKID, clock.id());
    }

    /** SPE samples single operations, and so needs no code. */
    private static boolean followsKernelCode(EventSpec traced) {
        return !traced.attr().is(AttrField.EXCLUDE_KERNEL) && !(TraceSource.of(traced) instanceof ArmSpe);
    }

    private EventSpec tracking(EventSpec event, long sampled, boolean deferred, boolean pokes, boolean pokesApart) {
        return event.with(AttrField.MMAP, 1)
                .with(AttrField.MMAP2, 1)
                .with(AttrField.BUILD_ID, 1)
                .with(AttrField.COMM, 1)
                .with(AttrField.COMM_EXEC, 1)
                .with(AttrField.TASK, 1)
                .with(AttrField.KSYMBOL, !pokesApart)
                .with(AttrField.TEXT_POKE, pokes && !pokesApart)
                .with(AttrField.MMAP_DATA, (sampled & NEED_DATA_MAPPINGS) != 0)
                .with(AttrField.CONTEXT_SWITCH, options.switchEvents)
                .with(AttrField.DEFER_OUTPUT, deferred);
    }

    private static List<EventGroup> identified(List<EventGroup> groups) {
        List<EventGroup> result = new ArrayList<>();
        for (EventGroup group : groups) {
            result.add(group.map(event -> event.plus(AttrField.SAMPLE_TYPE, SampleType.IDENTIFIER)));
        }
        return result;
    }
}
