package dev.pugmark.sql;

import static java.util.Objects.requireNonNull;

import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.Timing;
import dev.pugmark.pass.Wait;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The table {@code waits}. An instance is one thread's cursor. */
final class WaitRows implements Reading.Worker {
    static final Columns<WaitRows> COLUMNS = new Columns<WaitRows>()
            .addThread(row -> row.wait.task())
            .add("state", Type.TEXT, (row, out) -> out.set(row.wait.state().label()))
            .add("start_time", Type.BIGINT, (row, out) -> out.setUnless(0, row.wait.start()))
            .add("end_time", Type.BIGINT, (row, out) -> out.setIf(row.wait.start() != 0, row.wait.end()))
            .add("duration", Type.BIGINT, (row, out) -> out.set(row.wait.duration()))
            .add("syscall", Type.TEXT, (row, out) -> out.set(unlessEmpty(row.wait.systemCall())))
            .add("waits_on", Type.TEXT, (row, out) -> out.set(unlessEmpty(row.wait.waitsOn())))
            .add("stack_id", Type.BIGINT, (row, out) -> row.setStack(row.wait.stack() == null ? null : row.sample, out))
            .add("is_estimated", Type.BOOLEAN, (row, out) -> out.set(row.wait.isEstimated()))
            .add("waker_tid", Type.INTEGER, (row, out) -> out.setUnless(-1, row.wait.wakerTid()))
            .add("waker_stack_id", Type.BIGINT, (row, out) -> row.setStack(row.sample.waker(), out));

    private final RowWriter<WaitRows> writer;
    private final ContentIds ids = new ContentIds();
    private ResolvedSample sample;
    private Wait wait;

    @SuppressWarnings("NullAway.Init") // No column is computed before accept.
    private WaitRows(Reading reading, Consumer<Rows> batches) {
        writer = reading.writer(COLUMNS, batches);
    }

    static Outcome read(Reading reading) {
        return reading.samples(
                Timing.WAITING, false, (Consumer<Rows> batches) -> new WaitRows(reading, batches), reading.sink);
    }

    @Override
    public void accept(ResolvedSample next) {
        sample = next;
        wait = requireNonNull(next.waited());
        writer.add(this);
    }

    @Override
    public void finishBatch() {
        writer.flush();
    }

    /** Has a worker take each stack that a sample, a wait or its waker has. */
    static Reading.Worker withStacksOfWaits(Reading.Worker worker) {
        return sample -> {
            Wait wait = sample.waited();
            ResolvedSample waker = sample.waker();
            if (wait == null || wait.stack() != null) {
                worker.accept(sample);
            }
            if (waker != null) {
                worker.accept(waker);
            }
        };
    }

    private void setStack(@Nullable ResolvedSample of, Values out) {
        out.setIf(of != null, of == null ? 0 : ids.ofStack(of.stack()));
    }

    private static @Nullable String unlessEmpty(String text) {
        return text.isEmpty() ? null : text;
    }
}
