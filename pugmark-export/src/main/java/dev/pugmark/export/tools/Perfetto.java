package dev.pugmark.export.tools;

import dev.pugmark.PugmarkException;
import dev.pugmark.analysis.profile.Breakdown;
import dev.pugmark.analysis.profile.Context;
import dev.pugmark.analysis.profile.FunctionLabel;
import dev.pugmark.analysis.profile.Measure;
import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.analysis.profile.SampleLog;
import dev.pugmark.analysis.profile.Selection;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.Printable;
import dev.pugmark.export.stacks.Export;
import dev.pugmark.export.stacks.Numbering;
import dev.pugmark.export.stacks.Request;
import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.state.Task;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.Pass;
import dev.pugmark.pass.ThreadStates;
import dev.pugmark.pass.TracedCalls;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.trace.calls.Call;
import dev.pugmark.trace.calls.FinishedCalls;
import dev.pugmark.trace.flow.Gap;
import dev.pugmark.trace.samples.Itrace;
import it.unimi.dsi.fastutil.ints.Int2LongOpenHashMap;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A Perfetto trace: a hardware trace's calls as nested slices, the threads' time on and off CPUs, and samples. */
public final class Perfetto implements Export {
    // The tables of InternedData.
    private static final int FUNCTION_NAMES = 5;
    private static final int FRAMES = 6;
    private static final int CALLSTACKS = 7;
    private static final int MAPPING_PATHS = 17;
    private static final int MAPPINGS = 19;

    private final Request request;
    private final boolean hasCalls;
    private final boolean hasSwitches;
    private final Selection selection;
    private final List<Finding> findings = new ArrayList<>();

    public Perfetto(Request asked) {
        if (asked.weight() == Measure.PERIOD && !asked.isOfDurations()) {
            throw new PugmarkException("Perfetto counts samples, and has no weights; leave out --weight");
        }
        request = asked;
        hasCalls = request.recording().hasTrace();
        AnalysisOptions options = request.options();
        // The calls say all that exact counts would.
        Pass pass = request.recording()
                .pass(options.itrace().has(Itrace.Choice.EXACT) ? options.with(Itrace.OFF) : options);
        ThreadStates states = new ThreadStates(pass, _ -> {});
        Breakdown detail = request.isOfDurations() ? Request.byState(Request.SAMPLES) : Request.SAMPLES;
        selection = request.select(request.read(pass, detail), Measure.SAMPLES);
        hasSwitches = states.hasSwitches();
        findings.addAll(selection.findingsWithTimes());
    }

    @Override
    public Selection selection() {
        return selection;
    }

    @Override
    public List<Finding> findings() {
        return findings;
    }

    @Override
    public boolean hasCalls() {
        return hasCalls;
    }

    @Override
    public void write(OutputStream out) {
        Event event = selection.event();
        Message timebase = new Message().text(10, event == null ? "none" : Printable.of(event.name()));
        PerfettoWriter writer = new PerfettoWriter(out, new Message().message(12, new Message().message(1, timebase)));
        if (hasCalls && !writeCalls(writer)) {
            findings.add(
                    FindingKind.FIELD_ABSENT
                            .about("the trace", "the trace has no times")
                            .consequence(
                                    ", so each instruction of a thread is shown as one nanosecond, and samples and context switches are left out"));
        } else {
            if (hasSwitches) {
                // A second pass, as there can be too many to keep.
                Pass pass = request.recording().pass();
                var _ = new ThreadStates(pass, new PerfettoStates(writer));
                pass.follow();
            }
            if (request.isOfDurations()) {
                PerfettoDurations.write(selection, writer);
            } else {
                writeSamples(writer);
            }
        }
        writer.finish();
    }

    /** Returns whether they have real times. */
    private boolean writeCalls(PerfettoWriter writer) {
        TracedCalls calls = new TracedCalls(request.recording());
        calls.read(new Slices(writer, calls.hasTimes()));
        return calls.hasTimes();
    }

    private void writeSamples(PerfettoWriter writer) {
        SampleLog log = selection.profile().log();
        NamedProfile<FunctionLabel> named = selection.profile().named(FunctionLabel::of);
        defineFrames(writer, named.names());
        for (Context context : named.contexts()) {
            if (context.tid() > 0) {
                writer.threadTrack(context.pid(), context.tid(), context.comm(), -1);
            }
        }
        if (log.lastTime() == 0 && log.size() > 0) {
            findings.add(FindingKind.FIELD_ABSENT
                    .about("the samples", "the samples have no times")
                    .consequence(", so they are shown one nanosecond apart"));
        }
        BitSet defined = new BitSet();
        Message sample = new Message();
        for (int row = 0; row < log.size(); row++) {
            int entry = named.entryOf(log, row);
            Context context = named.contextOf(entry);
            int node = named.counts().node(entry);
            if (context.event() != selection.event()) {
                continue;
            }
            if (!defined.get(node)) {
                defined.set(node);
                sample.clear().number(1, node);
                for (int label : named.path(node)) {
                    sample.number(2, label + 1L);
                }
                writer.define(CALLSTACKS, sample);
            }
            sample.clear()
                    .number(2, Math.max(0, context.pid()))
                    .number(3, Math.max(0, context.tid()))
                    .number(4, node);
            long time = log.lastTime() == 0 ? row : Math.max(log.time(row), log.firstTime());
            for (long i = 0; i < log.samples(row); i++) {
                writer.send(time, PerfettoWriter.PERF_SAMPLE, sample);
            }
        }
    }

    private static void defineFrames(PerfettoWriter writer, List<FunctionLabel> routines) {
        Numbering<String> names = new Numbering<>();
        Numbering<String> binaries = new Numbering<>();
        for (int label = 0; label < routines.size(); label++) {
            FunctionLabel routine = routines.get(label);
            int known = binaries.size();
            long binary = writer.intern(MAPPING_PATHS, binaries, routine.binary());
            if (binary > known) {
                writer.define(MAPPINGS, new Message().number(1, binary).number(7, binary));
            }
            long name = writer.intern(FUNCTION_NAMES, names, routine.name());
            writer.define(
                    FRAMES, new Message().number(1, label + 1L).number(2, name).number(3, binary));
        }
    }

    /** Perfetto nests slices of equal times in the order of the file, so a caller's start is written first. */
    private static final class Slices implements FinishedCalls.Sink {
        private final PerfettoWriter writer;
        private final boolean hasTimes;
        private final IdentityHashMap<Location, String> names = new IdentityHashMap<>();
        private final Int2LongOpenHashMap tracks = new Int2LongOpenHashMap();
        private @Nullable Task lastTask;

        Slices(PerfettoWriter writer, boolean hasTimes) {
            this.writer = writer;
            this.hasTimes = hasTimes;
        }

        @Override
        public void began(Call call) {
            writer.event(PerfettoWriter.Type.BEGIN, trackOf(call))
                    .named(names.computeIfAbsent(
                            call.function,
                            function -> FunctionLabel.of(function).name()))
                    .at(hasTimes ? call.start : call.position);
        }

        @Override
        public void finished(Call call) {
            writer.event(PerfettoWriter.Type.END, tracks.get(call.thread))
                    .with("instructions", call.instructions)
                    .with("not traced", call.untraced == 0 || !hasTimes ? "" : call.untraced + " ns")
                    .with("off the CPU", call.offCpu == 0 || !hasTimes ? "" : call.offCpu + " ns")
                    .with("note", call.note())
                    .at(hasTimes ? call.end : call.position + call.instructions);
        }

        @Override
        public void gap(Task task, int thread, int cpu, long time, long position, Gap gap) {
            // A gap from before the first time stamp has no place; the remarks count it.
            if (time != 0 || !hasTimes) {
                writer.event(PerfettoWriter.Type.INSTANT, writer.track(trackOf(task, thread, cpu), "Trace gaps"))
                        .named("gap: " + gap.cause().label())
                        .with("detail", Printable.of(gap.detail()))
                        .at(hasTimes ? time : position);
            }
        }

        /** A coroutine's calls do not nest in those of its thread. */
        private long trackOf(Call call) {
            if (call.coroutine == 0) {
                return trackOf(call.task, call.thread, call.cpu);
            }
            if (!tracks.containsKey(call.thread)) {
                long thread = writer.threadTrack(call.task.pid(), call.task.tid(), call.task.comm(), call.cpu);
                tracks.put(call.thread, writer.track(thread, "Coroutine " + call.coroutine));
            }
            return tracks.get(call.thread);
        }

        /** A thread keeps its first track, so that each slice ends where it began. */
        @SuppressWarnings("ReferenceEquality") // A task is the same object until it changes.
        private long trackOf(Task task, int thread, int cpu) {
            if (!tracks.containsKey(thread)) {
                tracks.put(thread, writer.threadTrack(task.pid(), task.tid(), task.comm(), cpu));
            } else if (task != lastTask && task.tid() > 0) {
                writer.threadTrack(task.pid(), task.tid(), task.comm(), cpu);
            }
            lastTask = task;
            return tracks.get(thread);
        }
    }
}
