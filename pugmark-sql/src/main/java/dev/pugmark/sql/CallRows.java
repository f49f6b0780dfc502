package dev.pugmark.sql;

import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.TracedCalls;
import dev.pugmark.stack.frame.Frame;
import dev.pugmark.trace.calls.Call;
import dev.pugmark.trace.calls.FinishedCalls;
import org.jspecify.annotations.Nullable;

/** The table {@code calls}: a row for each call in a hardware trace. */
final class CallRows implements FinishedCalls.Sink {
    static final Columns<CallRows> COLUMNS = new Columns<CallRows>()
            .addThread(row -> row.call.task)
            .add("function", Type.TEXT, (row, out) -> out.set(SampleRows.functionAt(row.call.function)))
            .addBinary(row -> row.call.function.image())
            .add("dso_offset", Type.ADDRESS, (row, out) -> out.set(ContentIds.offsetOf(row.call.function)))
            .add("depth", Type.INTEGER, (row, out) -> out.set(row.call.depth))
            .add("start_time", Type.BIGINT, (row, out) -> out.setIf(row.hasTimes, row.call.start))
            .add("end_time", Type.BIGINT, (row, out) -> out.setIf(row.hasTimes, row.call.end))
            .add("duration", Type.BIGINT, (row, out) -> out.setIf(row.hasTimes, row.call.end - row.call.start))
            .add("instructions_before", Type.BIGINT, (row, out) -> out.set(row.call.position))
            .add("instructions", Type.BIGINT, (row, out) -> out.set(row.call.instructions))
            .add("note", Type.TEXT, (row, out) -> out.set(row.note()))
            .add("is_complete", Type.BOOLEAN, (row, out) -> out.set(row.call.isComplete()))
            .add("is_inferred", Type.BOOLEAN, (row, out) -> out.set(row.call.isInferred()))
            .add("via", Type.TEXT, (row, out) -> out.set(row.via()))
            .add("coroutine", Type.INTEGER, (row, out) -> out.set(row.call.coroutine))
            .add("untraced_duration", Type.BIGINT, (row, out) -> out.setIf(row.hasTimes, row.call.untraced))
            .add("off_cpu_duration", Type.BIGINT, (row, out) -> out.setIf(row.hasTimes, row.call.offCpu))
            .add("cycles", Type.BIGINT, (row, out) -> out.setUnless(0, row.call.cycles))
            .add(
                    "duration_with_jumps",
                    Type.BIGINT,
                    (row, out) -> out.setIf(row.hasTimes && row.withJumps != JumpChains.UNKNOWN, row.withJumps));

    private final RowWriter<CallRows> writer;
    private final boolean hasTimes;
    private final JumpChains chains = new JumpChains(this::write);
    private Call call;
    private long withJumps;

    @SuppressWarnings("NullAway.Init") // No column is computed before a call has finished.
    private CallRows(Reading reading, boolean hasTimes) {
        this.hasTimes = hasTimes;
        writer = reading.writer(COLUMNS, reading.sink);
    }

    static Outcome read(Reading reading) {
        try (OpenRecording recording = reading.open()) {
            if (!recording.hasTrace()) {
                return Outcome.NOTHING;
            }
            TracedCalls calls = new TracedCalls(recording);
            CallRows rows = new CallRows(reading, calls.hasTimes());
            calls.read(rows);
            rows.writer.flush();
            return Outcome.of(recording.data());
        }
    }

    @Override
    public void finished(Call finished) {
        chains.add(finished);
    }

    private void write(Call finished, long durationWithJumps) {
        call = finished;
        withJumps = durationWithJumps;
        writer.add(this);
    }

    private @Nullable String via() {
        return call.via == null ? null : Frame.hostAt(call.via).nameOrStart();
    }

    private @Nullable String note() {
        String note = call.note();
        return note.isEmpty() ? null : note;
    }
}
