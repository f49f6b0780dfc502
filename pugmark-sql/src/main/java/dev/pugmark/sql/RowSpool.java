package dev.pugmark.sql;

import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.bytes.TemporaryFiles;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;

/** Batches of rows that wait in a temporary file, since the stacks of a large recording outgrow the heap. */
final class RowSpool implements AutoCloseable {
    private final FileChannel file;
    private final Utf8Cache unused = new Utf8Cache();
    private long end;

    record Batch(long position, int length, int rows) {}

    RowSpool() {
        try {
            file = TemporaryFiles.open();
        } catch (IOException e) {
            throw failure(e);
        }
    }

    synchronized Batch save(Rows rows) {
        ByteBuffer bytes = ByteBuffer.allocate(rows.columns().stream()
                .mapToInt(values -> values.savedSize(rows.size()))
                .sum());
        rows.columns().forEach(values -> values.save(rows.size(), bytes));
        Batch batch = new Batch(end, bytes.capacity(), rows.size());
        try {
            for (bytes.flip(); bytes.hasRemaining(); ) {
                end += file.write(bytes, end);
            }
        } catch (IOException e) {
            throw failure(e);
        }
        return batch;
    }

    /** The batch must have had all columns of the table. */
    Rows load(Batch batch, Table table) {
        ByteBuffer bytes = ByteBuffer.allocate(batch.length);
        try {
            while (bytes.hasRemaining()) {
                if (file.read(bytes, batch.position + bytes.position()) < 0) {
                    throw new EOFException();
                }
            }
        } catch (IOException e) {
            throw failure(e);
        }
        bytes.flip();
        List<Values> columns = new ArrayList<>();
        for (Column column : table.columns()) {
            Values values = new Values(column.type(), unused);
            values.load(batch.rows, bytes);
            columns.add(values);
        }
        return new Rows(batch.rows, columns);
    }

    @Override
    public void close() {
        Failures.attempt("cannot close a temporary file", () -> file.close());
    }

    private static RuntimeException failure(IOException cause) {
        return TemporaryFiles.failure("the stacks", cause);
    }
}
