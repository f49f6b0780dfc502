package dev.pugmark.sql;

import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.Timing;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * Scans for a reader of all tables. A scan of {@code samples} also computes {@code stacks} and {@code frames}, and keeps
 * them for the next scan of each, so that a recording is unwound once.
 */
public final class SingleUnwinding implements AutoCloseable {
    private record Key(Source source, Table table) {}

    private final RowSpool spool = new RowSpool();
    private final Map<Key, List<RowSpool.Batch>> kept = new ConcurrentHashMap<>();

    /** As {@link Scan#start}, for all rows. */
    public Scan start(Source source, Table table, int[] columns) {
        List<RowSpool.Batch> batches = kept.remove(new Key(source, table));
        return Scan.start(source, table, columns, SampleSelection.ALL, reading -> {
            if (batches == null) {
                return table == Table.SAMPLES ? readAndKeep(reading) : table.read(reading);
            }
            for (RowSpool.Batch batch : batches) {
                List<Values> all = spool.load(batch, table).columns();
                reading.sink.accept(new Rows(
                        batch.rows(), Arrays.stream(columns).mapToObj(all::get).toList()));
            }
            // The scan of the samples has made the remarks.
            return Outcome.NOTHING;
        });
    }

    @Override
    public void close() {
        spool.close();
    }

    private Outcome readAndKeep(Reading reading) {
        List<RowSpool.Batch> ofStacks = new ArrayList<>();
        List<RowSpool.Batch> ofFrames = new ArrayList<>();
        StackRows stacks =
                new StackRows(reading.writerOfAllColumns(StackRows.COLUMNS, rows -> ofStacks.add(spool.save(rows))));
        FrameRows frames =
                new FrameRows(reading.writerOfAllColumns(FrameRows.COLUMNS, rows -> ofFrames.add(spool.save(rows))));
        boolean inline = reading.options.inline();
        Outcome outcome = reading.samples(
                Timing.RECORDED_AND_WAITING,
                true,
                (Consumer<Runnable> inOrder) -> new Workers(
                        new SampleRows(reading, rows -> inOrder.accept(() -> reading.sink.accept(rows))),
                        WaitRows.withStacksOfWaits(
                                StackRows.finder(stack -> inOrder.accept(() -> stacks.write(stack)), inline)),
                        WaitRows.withStacksOfWaits(new FrameRows.Finder(
                                frame -> inOrder.accept(() -> frames.write(frame)), inline, true))),
                Runnable::run);
        stacks.flush();
        frames.flush();
        kept.put(new Key(reading.source, Table.STACKS), ofStacks);
        kept.put(new Key(reading.source, Table.FRAMES), ofFrames);
        return outcome;
    }

    private record Workers(Reading.Worker samples, Reading.Worker stacks, Reading.Worker frames)
            implements Reading.Worker {
        @Override
        public void accept(ResolvedSample sample) {
            if (sample.waited() == null) {
                samples.accept(sample);
            }
            stacks.accept(sample);
            frames.accept(sample);
        }

        @Override
        public void finishBatch() {
            samples.finishBatch();
            stacks.finishBatch();
            frames.finishBatch();
        }
    }
}
