package dev.pugmark.sql;

import dev.pugmark.pass.CpuSpans;
import dev.pugmark.pass.OpenRecording;

/** The table {@code switches}: a row for each stretch between two context switches of a thread. */
final class SwitchRows {
    static final Columns<CpuSpans.Span> COLUMNS = new Columns<CpuSpans.Span>()
            .addThread(CpuSpans.Span::task)
            .add("cpu", Type.INTEGER, (row, out) -> out.setUnless(-1, row.cpu()))
            .add("state", Type.TEXT, (row, out) -> out.set(nameOf(row.state())))
            .add("start_time", Type.BIGINT, (row, out) -> out.set(row.start()))
            .add("end_time", Type.BIGINT, (row, out) -> out.set(row.end()))
            .add("duration", Type.BIGINT, (row, out) -> out.set(row.end() - row.start()))
            .add("is_partial", Type.BOOLEAN, (row, out) -> out.set(row.isCut()));

    private SwitchRows() {}

    static Outcome read(Reading reading) {
        RowWriter<CpuSpans.Span> writer = reading.writer(COLUMNS, reading.sink);
        try (OpenRecording recording = reading.open()) {
            recording
                    .pass()
                    .subscribe(new CpuSpans(reading.options.filter(), writer::add))
                    .follow();
            writer.flush();
            return Outcome.of(recording.data());
        }
    }

    private static String nameOf(CpuSpans.State state) {
        return switch (state) {
            case RUNNING -> "running";
            case PREEMPTED, STARTING -> "preempted";
            case UNKNOWN -> "unknown";
            case OFF -> "off";
        };
    }
}
