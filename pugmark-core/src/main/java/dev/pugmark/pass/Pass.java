package dev.pugmark.pass;

import dev.pugmark.machine.state.Machine;
import dev.pugmark.machine.state.MachineListener;
import dev.pugmark.recording.perfdata.PerfData;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** One reading of a recording in the order of time. Listeners hear its events, and consumers get its samples. */
public final class Pass {
    private final OpenRecording recording;
    private final AnalysisOptions options;
    private final List<MachineListener> listeners = new ArrayList<>();
    private boolean gathersTrace;
    private Set<Integer> sideRecords = Set.of();

    Pass(OpenRecording recording, AnalysisOptions options) {
        this.recording = recording;
        this.options = options;
    }

    public AnalysisOptions options() {
        return options;
    }

    /** It is called on the thread that runs the pass. */
    public Pass subscribe(MachineListener listener) {
        listeners.add(listener);
        return this;
    }

    /** The consumers also get the records of these types. */
    public Pass including(Set<Integer> recordTypes) {
        sideRecords = recordTypes;
        return this;
    }

    /** For a caller that pulls the results. Each thread gets a consumer of its own. */
    public <R> Pipeline<R> start(Supplier<? extends SampleConsumer<R>> consumers) {
        return new Pipeline<>(recording, options, newSequencer(true).including(sideRecords), consumers);
    }

    /** {@code commit} gets the consumers' results on this thread, in the order of the samples. */
    public <R> Summary run(Supplier<? extends SampleConsumer<R>> consumers, Consumer<R> commit) {
        try (Pipeline<R> pipeline = start(consumers)) {
            for (R result = pipeline.next(); result != null; result = pipeline.next()) {
                commit.accept(result);
            }
            return pipeline.summary();
        }
    }

    /** Only counts the samples. */
    public Summary count() {
        return run(() -> SampleConsumer.IGNORING, _ -> {});
    }

    /** Only tells the listeners. */
    public void follow() {
        newSequencer(false).followToEnd();
    }

    Pass gatheringTrace() {
        gathersTrace = true;
        return this;
    }

    private Sequencer newSequencer(boolean takesSamples) {
        PerfData data = recording.beginPass();
        Machine machine = new Machine(recording.images(), data.header());
        listeners.forEach(machine::subscribe);
        if (gathersTrace) {
            recording.traceFor(machine);
        }
        Supplier<TraceSequencer> traced = () -> new TraceSequencer(data, options, recording.traceFor(machine));
        return new Sequencer(
                data,
                machine,
                takesSamples ? options : options.with(Timing.RECORDED),
                takesSamples && !options.itrace().choices().isEmpty() ? traced : null);
    }
}
