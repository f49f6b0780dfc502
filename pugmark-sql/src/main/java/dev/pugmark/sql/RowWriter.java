package dev.pugmark.sql;

import java.util.List;
import java.util.function.Consumer;

/** Gathers rows into batches, and computes only the chosen columns. For one thread. */
final class RowWriter<R> {
    private final Columns<R> table;
    private final List<Column> declared;
    private final int[] chosen;
    private final long recordingId;
    private final Consumer<Rows> sink;
    private final Utf8Cache utf8 = new Utf8Cache();
    private final Values[] values;
    private int size;

    RowWriter(Columns<R> table, int[] chosen, long recordingId, Consumer<Rows> sink) {
        this.table = table;
        this.declared = table.list();
        this.chosen = chosen;
        this.recordingId = recordingId;
        this.sink = sink;
        values = new Values[chosen.length];
    }

    void add(R row) {
        if (size == 0) {
            begin();
        }
        for (int i = 0; i < chosen.length; i++) {
            values[i].moveTo(size);
            if (chosen[i] == Columns.RECORDING_ID) {
                values[i].set(recordingId);
            } else {
                table.cell(chosen[i]).fill(row, values[i]);
            }
        }
        if (++size == Rows.CAPACITY) {
            flush();
        }
    }

    void flush() {
        if (size > 0) {
            Rows rows = new Rows(size, List.of(values));
            size = 0;
            sink.accept(rows);
        }
    }

    private void begin() {
        for (int i = 0; i < chosen.length; i++) {
            values[i] = new Values(declared.get(chosen[i]).type(), utf8);
        }
    }
}
