package dev.pugmark.spark;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.text.Printable;
import dev.pugmark.spark.internal.Metrics;
import dev.pugmark.sql.Outcome;
import dev.pugmark.sql.Rows;
import dev.pugmark.sql.SampleSelection;
import dev.pugmark.sql.Scan;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.util.SerializableConfiguration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the recordings of one task, one after the other. */
final class PerfReader implements PartitionReader<InternalRow> {
    private static final Logger LOG = LoggerFactory.getLogger(PerfReader.class);

    /** The columns whose values need a binary or its symbols, in the tables that name code. */
    private static final Set<String> NAMED =
            Set.of("symbol", "frame_id", "stack_id", "stack_end", "data_symbol", "data_symbol_offset");

    record Factory(
            ReadOptions options,
            List<String> columns,
            SampleSelection selection,
            Broadcast<SerializableConfiguration> hadoop,
            FileProblems problems)
            implements PartitionReaderFactory {
        @Override
        public PartitionReader<InternalRow> createReader(InputPartition partition) {
            return new PerfReader(this, ((PerfScan.Partition) partition).files());
        }
    }

    private final Factory plan;
    private final Iterator<RecordingFile> files;
    private final int[] columns;
    private final SparkRows converter;
    private @Nullable LocalRecording recording;
    private @Nullable Scan scan;
    private @Nullable Rows rows;
    private int row;
    private long read;
    private long skipped;
    private long cut;

    private PerfReader(Factory plan, List<RecordingFile> files) {
        this.plan = plan;
        this.files = files.iterator();
        columns = plan.options.table().indexesOf(plan.columns.toArray(new String[0]));
        converter = new SparkRows(columns.length);
    }

    @Override
    public boolean next() throws IOException {
        if (rows != null && ++row < rows.size()) {
            return true;
        }
        row = 0;
        rows = null;
        while (rows == null && (scan != null || files.hasNext())) {
            if (scan == null) {
                open(files.next());
            } else {
                advance(scan, requireNonNull(recording).name());
            }
        }
        return rows != null;
    }

    @Override
    public InternalRow get() {
        return converter.get(requireNonNull(rows), row);
    }

    @Override
    public CustomTaskMetric[] currentMetricsValues() {
        return new CustomTaskMetric[] {
            new Metrics.Read().of(read), new Metrics.Skipped().of(skipped), new Metrics.Cut().of(cut)
        };
    }

    @Override
    public void close() {
        if (scan != null) {
            scan.close();
        }
        if (recording != null) {
            recording.close();
        }
        scan = null;
        recording = null;
    }

    /** A file system that fails says nothing of the file, so that is never skipped: Spark tries the task again. */
    private void open(RecordingFile file) throws IOException {
        LocalRecording local;
        try {
            local = LocalRecording.of(file, plan.options, plan.hadoop.value().value());
        } catch (FileNotFoundException e) {
            skip(file.name(), "it is gone", e, plan.options.ignoresMissing(), "ignoreMissingFiles");
            return;
        } catch (IOException e) {
            throw new IOException("cannot read " + file.name() + ": " + Failures.reason(e), e);
        }
        recording = local;
        if (plan.options.symbols() != null && needsSymbols()) {
            local.useSymbols(SymbolFolder.prepare(
                    plan.options.symbols(), local, plan.hadoop.value().value()));
        }
        scan = Scan.start(local, plan.options.table(), columns, plan.selection);
    }

    private boolean needsSymbols() {
        return switch (plan.options.table()) {
            case STACKS, FRAMES, CALLS, WAITS, BRANCHES -> true;
            // A trace cannot be decoded without its code, whatever the columns.
            case SAMPLES ->
                !Collections.disjoint(plan.columns, NAMED)
                        || requireNonNull(recording).mayHaveTrace();
            case RECORDINGS, MAPPINGS, SWITCHES -> false;
        };
    }

    private void advance(Scan current, String name) {
        try {
            rows = current.next();
        } catch (CancellationException e) {
            throw e;
        } catch (RuntimeException e) {
            String reason = e instanceof PugmarkException known
                    ? requireNonNull(recording).withOwnName(known.getMessage())
                    : e.toString();
            close();
            skip(name, reason, e, plan.options.ignoresCorrupt(), "ignoreCorruptFiles");
            return;
        }
        if (rows == null) {
            report(requireNonNull(current.outcome()), requireNonNull(recording));
            close();
        }
    }

    private void report(Outcome outcome, LocalRecording finished) {
        read++;
        String remarks = Printable.of(finished.withOwnName(String.join("; ", Finding.lines(outcome.findings()))));
        if (outcome.isCut()) {
            cut++;
            plan.problems.add(finished.name(), remarks, false);
            LOG.warn("{} breaks off: {}", Printable.of(finished.name()), remarks);
        } else if (!remarks.isEmpty()) {
            LOG.info("{}: {}", Printable.of(finished.name()), remarks);
        }
    }

    private void skip(String name, String reason, Exception cause, boolean isAllowed, String option) {
        String message = Printable.of(reason.contains(name) ? reason : name + ": " + reason);
        if (!isAllowed) {
            throw new PugmarkException(message + ". The option " + option + " skips such files", cause);
        }
        skipped++;
        plan.problems.add(name, message, true);
        LOG.warn("Skipped the rest of a recording: {}", message);
    }
}
