package dev.pugmark.pass;

import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Images;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.stack.unwind.UnwindTables;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The samples of a {@link Pass}, on their way through the workers. The caller pulls results, batch by batch, in the order of the samples. */
public final class Pipeline<R> implements AutoCloseable {
    private final PerfData data;
    private final AnalysisOptions options;
    private final Images images;
    private final Sequencer sequencer;
    private final Map<Image, Optional<UnwindTables>> unwindTables = new ConcurrentHashMap<>();
    private final List<SampleTally> qualities = new ArrayList<>();
    private final OrderedPool<Worker, R> pool;
    private boolean sequenced;

    Pipeline(
            OpenRecording recording,
            AnalysisOptions options,
            Sequencer sequencer,
            Supplier<? extends SampleConsumer<R>> consumers) {
        data = recording.data();
        images = recording.images();
        this.options = options;
        this.sequencer = sequencer;
        pool = new OrderedPool<>(options.jobs(), () -> new Worker(consumers.get()));
    }

    /** Null at the end. */
    public @Nullable R next() {
        // What is finished goes out before we wait for a pipe.
        while (!sequenced && !pool.isFull() && (pool.isEmpty() || sequencer.isReady())) {
            Batch batch = sequencer.next();
            sequenced = batch == null;
            if (batch != null && batch.size > 0) {
                pool.submit(worker -> worker.process(batch));
            }
        }
        return pool.isEmpty() ? null : pool.take();
    }

    /** Call it once {@link #next} has given null. */
    public Summary summary() {
        SampleTally total = new SampleTally();
        qualities.forEach(total::add);
        return new Summary(data, total, sequencer.losses(), images.buildIds(), ShownEvents.AS_RECORDED);
    }

    /** As {@link #summary}, for a profile: with the kinds of core joined, unless the options part them. */
    public Summary joinedSummary() {
        Summary recorded = summary();
        ShownEvents shown = sequencer.cores().shown(recorded.quality());
        recorded.quality().join(shown);
        return new Summary(data, recorded.quality(), recorded.losses(), recorded.buildIds(), shown);
    }

    @Override
    public void close() {
        pool.close();
        sequencer.close();
        data.close();
    }

    private final class Worker {
        private final SampleConsumer<R> consumer;
        private final ResolvedSample sample;
        private final SampleTally quality = new SampleTally();

        Worker(SampleConsumer<R> consumer) {
            this.consumer = consumer;
            Locator locator = new Locator(images, options.inline());
            sample = new ResolvedSample(
                    data.header(),
                    locator,
                    new StackBuilder(data, options.unwind(), locator, new CodeMaps(unwindTables, data.findings())));
            qualities.add(quality);
        }

        R process(Batch batch) {
            for (int i = 0; i < batch.size; i++) {
                process(batch, i);
            }
            if (batch.onDone != null) {
                batch.onDone.run();
            }
            return consumer.finishBatch();
        }

        private void process(Batch batch, int index) {
            SampleFilter filter = options.filter();
            Batch.Extra extra = batch.extras[index];
            if (extra != null && extra.isOfSideRecord()) {
                SideRecord record = SideRecord.in(batch, index);
                // As in perf, a mapping is told also before the chosen times, since the samples there need it.
                if (filter.cpus().isEmpty() || filter.cpus().contains(record.ids().cpu)) {
                    consumer.acceptSide(record);
                }
                return;
            }
            sample.moveTo(batch, index);
            if (!filter.inScope(sample.fields())) {
                return;
            }
            quality.countSamples(sample.event().index(), sample.count(), sample.fields().period);
            boolean byPlace = !filter.dsos().isEmpty() || !filter.symbols().isEmpty();
            if (filter.allows(sample.task()) && (!byPlace || filter.allows(sample.location(), options.inline()))) {
                quality.countPassed();
                consumer.accept(sample);
                // Beside the recorded samples, those made of waits would blur what is said of their quality.
                if (!options.timing().recorded()
                        || !sample.event().isDecoded()
                        || sample.event().unit() != Event.Unit.NANOSECONDS) {
                    sample.countIn(quality);
                }
            }
        }
    }
}
