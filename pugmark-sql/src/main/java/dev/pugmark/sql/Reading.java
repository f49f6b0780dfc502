package dev.pugmark.sql;

import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.SampleConsumer;
import dev.pugmark.pass.Timing;
import dev.pugmark.recording.perfdata.Input;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;

/** One table being read from one recording: what was asked for, and where the rows go. */
final class Reading {
    final Source source;
    private final Input input;
    final AnalysisOptions options;
    final Consumer<Rows> sink;

    private final Table table;
    private final int[] columns;
    private final SampleSelection selection;
    private final long recordingId;
    private final Runnable checkpoint;

    /** {@code checkpoint} throws once the rows are no longer wanted. */
    Reading(
            Source source,
            Table table,
            int[] columns,
            SampleSelection selection,
            Consumer<Rows> sink,
            Runnable checkpoint) {
        this.source = source;
        this.table = table;
        this.columns = columns;
        this.selection = selection;
        this.sink = sink;
        this.checkpoint = checkpoint;
        input = source.input();
        options = source.options(input);
        recordingId = ContentIds.ofRecording(input, source.place());
    }

    /** Scans run side by side, so each opens the recording for itself. */
    OpenRecording open() {
        return new OpenRecording(input, options);
    }

    boolean wantsAny(String... names) {
        return Arrays.stream(table.indexesOf(names))
                .anyMatch(index -> Arrays.stream(columns).anyMatch(chosen -> chosen == index));
    }

    <R> RowWriter<R> writer(Columns<R> declared, Consumer<Rows> batches) {
        return new RowWriter<>(declared, columns, recordingId, batches);
    }

    /**
     * A pass over the selected samples. Each thread makes a worker, which hands what it finds to the consumer that it is
     * given; {@code commit} gets those items in the order of the samples.
     */
    <T> Outcome samples(
            Timing timing, boolean readsInlining, Function<Consumer<T>, Worker> workers, Consumer<T> commit) {
        // The filter by symbol takes inlined names too.
        boolean inline = options.inline()
                && (readsInlining || !options.filter().symbols().isEmpty());
        try (OpenRecording recording = open()) {
            Timing possible = !timing.needsWaits() || recording.hasWaits() ? timing : Timing.RECORDED;
            if (selection.excludesAll(recording.data()) || possible.recorded() != timing.recorded()) {
                return Outcome.of(recording.data());
            }
            return Outcome.of(recording
                    .pass(options.inlining(inline).with(possible))
                    .run(() -> new Selected<>(workers), (List<T> items) -> {
                        checkpoint.run();
                        items.forEach(commit);
                    }));
        }
    }

    /** For another table than the one that was asked for. */
    <R> RowWriter<R> writerOfAllColumns(Columns<R> declared, Consumer<Rows> batches) {
        return new RowWriter<>(
                declared, IntStream.range(0, declared.list().size()).toArray(), recordingId, batches);
    }

    interface Worker {
        void accept(ResolvedSample sample);

        default void finishBatch() {}
    }

    private final class Selected<T> implements SampleConsumer<List<T>> {
        private final List<T> found = new ArrayList<>();
        private final Worker worker;

        Selected(Function<Consumer<T>, Worker> workers) {
            worker = workers.apply(found::add);
        }

        @Override
        public void accept(ResolvedSample sample) {
            if (selection.allows(sample)) {
                worker.accept(sample);
            }
        }

        @Override
        public List<T> finishBatch() {
            worker.finishBatch();
            List<T> finished = new ArrayList<>(found);
            found.clear();
            return finished;
        }
    }
}
