package dev.pugmark.analysis.profile;

import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.state.Task;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.SampleConsumer;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.records.BranchFlags;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.stack.frame.Stack;
import dev.pugmark.stack.unwind.StackEnd;
import dev.pugmark.trace.samples.TraceSample;
import it.unimi.dsi.fastutil.booleans.BooleanArrays;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns a worker's samples into the flat arrays that a {@link Profile} takes in. */
final class Collector implements SampleConsumer<Collector.Collected> {
    /**
     * The stack of sample {@code i} is in {@code labels}, outermost first, up to {@code ends[i]}.
     *
     * @param moments for a log, each sample's time, data address, physical address and part of a trace
     * @param counted the event whose counts are exact
     */
    @SuppressWarnings("ArrayRecordComponent") // Handed over once, never compared.
    record Collected(
            List<Context> contexts,
            long[] counts,
            long[] periods,
            int[] ends,
            long[] hashes,
            int[] labels,
            List<Location> newLocations,
            long[] moments,
            @Nullable Event counted) {}

    private final Breakdown detail;
    private boolean[] seen = new boolean[1024];
    private final LongArrayList counts = new LongArrayList();
    private final LongArrayList periods = new LongArrayList();
    private final IntArrayList ends = new IntArrayList();
    private final LongArrayList hashes = new LongArrayList();
    private int[] labels = new int[1024];
    private int labelCount;
    private long hash;
    private List<Context> contexts = new ArrayList<>();
    private List<Location> newLocations = new ArrayList<>();
    private @Nullable Context last;

    private final boolean logs;
    private final LongArrayList moments = new LongArrayList();
    private @Nullable Event counted;

    Collector(Breakdown detail) {
        logs = detail.keepsLog();
        this.detail = detail;
    }

    @Override
    public void accept(ResolvedSample sample) {
        switch (detail.subject()) {
            case SAMPLES -> addSample(sample, sample.fields().period);
            case BRANCHES -> addBranches(sample);
            case ACCESSES -> addAccess(sample);
        }
    }

    private void addAccess(ResolvedSample sample) {
        SampleReader fields = sample.fields();
        boolean isWeighted = sample.layout().has(SampleType.WEIGHT | SampleType.WEIGHT_STRUCT);
        if (fields.address != 0 || !sample.layout().has(SampleType.ADDR)) {
            addSample(sample, isWeighted ? Math.max(1, fields.weight) : fields.period);
        }
    }

    private void addSample(ResolvedSample sample, long weight) {
        if (detail.stacks().include(sample) && sample.layout().has(SampleType.CALLCHAIN | SampleType.STACK_USER)) {
            addStack(sample);
        } else {
            add(sample.location());
        }
        finishSample(sample, sample.count(), weight);
    }

    private void addBranches(ResolvedSample sample) {
        for (int i = 0; i < sample.fields().branchCount; i++) {
            if (sample.isBranch(i) && !BranchFlags.isNotTaken(sample.fields().branchFlags(i))) {
                sample.moveToBranch(i);
                add(sample.location());
                finishSample(sample, 1, 1);
            }
        }
    }

    private void finishSample(ResolvedSample sample, long count, long period) {
        ends.add(labelCount);
        hashes.add(hash);
        hash = 0;
        counts.add(count);
        periods.add(period);
        contexts.add(contextOf(sample));
        TraceSample traced = sample.traced();
        if (traced != null && traced.isSum) {
            counted = sample.event();
        }
        if (logs) {
            // In a sample from a trace, the address is a branch's target.
            boolean isData = traced == null;
            moments.add(sample.layout().has(SampleType.TIME) ? sample.fields().time : 0);
            moments.add(isData && sample.layout().has(SampleType.ADDR) ? sample.fields().address : 0);
            moments.add(isData && sample.layout().has(SampleType.PHYS_ADDR) ? sample.fields().physicalAddress : 0);
            moments.add(traced == null ? 0 : traced.part);
        }
    }

    @Override
    public Collected finishBatch() {
        Collected batch = new Collected(
                contexts,
                counts.toLongArray(),
                periods.toLongArray(),
                ends.toIntArray(),
                hashes.toLongArray(),
                Arrays.copyOf(labels, labelCount),
                newLocations,
                moments.toLongArray(),
                counted);
        moments.clear();
        contexts = new ArrayList<>();
        newLocations = new ArrayList<>();
        counts.clear();
        periods.clear();
        ends.clear();
        hashes.clear();
        labelCount = 0;
        return batch;
    }

    private void addStack(ResolvedSample sample) {
        Stack stack = sample.stack();
        StackEnd end = stack.end();
        if (end != null && end != StackEnd.ROOT) {
            addLabel(-end.code());
        }
        for (int i = stack.size() - 1; i > 0; i--) {
            add(stack.location(i));
        }
        // Self time goes to the sample's own address. A precise event's differs from where its chain begins.
        Location first = stack.location(0);
        Location sampled = sample.layout().has(SampleType.IP) && stack.address(0) != sample.fields().ip
                ? sample.location()
                : first;
        if (sampled.image() != first.image()) {
            add(first);
        }
        add(sampled);
    }

    private void addLabel(int label) {
        if (labelCount == labels.length) {
            labels = Arrays.copyOf(labels, labelCount * 2);
        }
        labels[labelCount++] = label;
        hash = Profile.hashWith(hash, label);
    }

    private void add(Location location) {
        addLabel(location.id());
        if (location.id() >= seen.length || !seen[location.id()]) {
            seen = BooleanArrays.grow(seen, location.id() + 1);
            seen[location.id()] = true;
            newLocations.add(location);
            // Names and lines are worked out now, on all threads, and not at the end on one.
            Symbol symbol = location.symbol();
            if (symbol != null) {
                symbol.name();
            }
            if (detail.lines()) {
                location.source(0);
            }
        }
    }

    private Context contextOf(ResolvedSample sample) {
        Task task = sample.task();
        int pid = detail.threads() ? task.pid() : 0;
        int tid = detail.threads() ? task.tid() : 0;
        int cpu = detail.cpus() ? sample.fields().cpu : 0;
        long time = detail.timeQuantum() == 0
                ? 0
                : sample.fields().time - Long.remainderUnsigned(sample.fields().time, detail.timeQuantum());
        List<String> values = detail.values().isEmpty()
                ? List.of()
                : detail.values().stream().map(value -> value.apply(sample)).toList();
        Context context = last;
        if (context == null || !context.is(sample.event(), task.comm(), pid, tid, cpu, time, values)) {
            context = new Context(sample.event(), task.comm(), pid, tid, cpu, time, values);
            last = context;
        }
        return context;
    }
}
