package dev.pugmark.api.flow;

import dev.pugmark.base.finding.Finding;
import dev.pugmark.machine.image.SymbolOptions;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.ParallelFlow;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.trace.flow.Disassembler;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.GapLog;
import dev.pugmark.trace.flow.GivenImage;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Step;
import dev.pugmark.trace.flow.Trace;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.Spliterators;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * A recording with an Intel PT or Arm CoreSight trace. Immutable.
 *
 * {@snippet :
 * try (Stream<ExecutedRange> ranges = ExecutionTrace.open(Path.of("perf.data")).ranges()) {
 *     long instructions = ranges.mapToLong(ExecutedRange::instructions).sum();
 * }
 * }
 *
 * <p>Input that cannot be read throws {@link dev.pugmark.PugmarkException}. A gap in the flow does not.
 */
public final class ExecutionTrace {
    private final Input input;
    private final SymbolOptions symbols;
    private final List<GivenImage> images;
    private final int jobs;
    private final Consumer<Finding> remarks;

    private ExecutionTrace(
            Input input, SymbolOptions symbols, List<GivenImage> images, int jobs, Consumer<Finding> remarks) {
        this.input = input;
        this.symbols = symbols;
        this.images = images;
        this.jobs = jobs;
        this.remarks = remarks;
    }

    /**
     * Opens a perf.data file or folder.
     *
     * @param recording the recording, or an archive of one
     * @return the trace, not yet decoded
     */
    public static ExecutionTrace open(Path recording) {
        return new ExecutionTrace(
                Input.of(recording), SymbolOptions.DEFAULT, List.of(), AnalysisOptions.defaultJobs(), _ -> {});
    }

    /**
     * Looks for binaries under a folder, as a tree or flat.
     *
     * @param folder a folder of binaries and debug files
     * @return a copy of this trace with that setting
     */
    public ExecutionTrace withSymfs(Path folder) {
        return new ExecutionTrace(input, SymbolOptions.under(folder), images, jobs, remarks);
    }

    /**
     * Adds code that goes before the recording's mappings, named as {@code FILE[:OFFSET:SIZE][@ADDRESS]} in hex.
     *
     * @param image the code, as the flag {@code --image} takes it
     * @return a copy of this trace with that setting
     */
    public ExecutionTrace withImage(String image) {
        return new ExecutionTrace(
                input,
                symbols,
                Stream.concat(images.stream(), Stream.of(GivenImage.parse(image)))
                        .toList(),
                jobs,
                remarks);
    }

    /**
     * Sets the number of threads that decode. The ranges do not depend on it.
     *
     * @param count one or more
     * @return a copy of this trace with that setting
     */
    public ExecutionTrace withJobs(int count) {
        if (count < 1) {
            throw new IllegalArgumentException("at least one job is needed, not " + count);
        }
        return new ExecutionTrace(input, symbols, images, count, remarks);
    }

    /**
     * Has each gap and each doubt explained in one line, on the thread that reads the ranges.
     *
     * @param listener receives the lines, whose wording may change
     * @return a copy of this trace with that setting
     */
    public ExecutionTrace withRemarks(Consumer<String> listener) {
        return new ExecutionTrace(input, symbols, images, jobs, finding -> listener.accept(finding.line()));
    }

    /**
     * Decodes as the stream is read, in time order over all CPUs. Close the stream to end its threads.
     *
     * @return what ran, from the start of the trace
     */
    public Stream<ExecutedRange> ranges() {
        try (OpenRecording data = new OpenRecording(
                input, AnalysisOptions.defaults().with(symbols).withCode(images))) {
            Trace trace = data.trace().open(Trace.Depth.FLOW_AND_TIME);
            Flow flow = new GapLog(
                    ParallelFlow.ofTasks(data.trace(), trace, jobs, remarks),
                    trace.hasTimes(),
                    Disassembler.BYTES,
                    remarks);
            return StreamSupport.stream(
                            new Ranges(flow, () -> data.findings().list().forEach(remarks)), false)
                    .onClose(flow::close);
        }
    }

    private static final class Ranges extends Spliterators.AbstractSpliterator<ExecutedRange> {
        private final Flow flow;
        private final Runnable atEnd;
        private final Set<Trace.Source> inGap = new HashSet<>();
        private @Nullable Step run;
        private int next;
        private boolean hasEnded;

        Ranges(Flow flow, Runnable atEnd) {
            super(Long.MAX_VALUE, ORDERED | NONNULL);
            this.flow = flow;
            this.atEnd = atEnd;
        }

        @Override
        public boolean tryAdvance(Consumer<? super ExecutedRange> action) {
            while (!hasEnded) {
                if (run != null && next < run.to) {
                    action.accept(new ExecutedRange(run, next++, !inGap.isEmpty() && inGap.remove(run.stream)));
                    return true;
                }
                Step step = flow.next();
                run = step != null && step.mark == null ? step : null;
                if (step == null) {
                    hasEnded = true;
                    flow.close();
                    atEnd.run();
                } else if (step.mark == Mark.GAP) {
                    inGap.add(step.stream);
                } else {
                    next = step.from;
                }
            }
            return false;
        }
    }
}
