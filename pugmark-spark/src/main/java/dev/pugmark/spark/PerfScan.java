package dev.pugmark.spark;

import dev.pugmark.base.text.Numbers;
import dev.pugmark.spark.internal.Metrics;
import dev.pugmark.sql.SampleSelection;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.SerializableConfiguration;

/** A planned read. A recording is never split, since a sample has its meaning only after the records before it. */
record PerfScan(
        SparkSession spark,
        Configuration hadoop,
        List<RecordingFile> files,
        ReadOptions options,
        StructType readSchema,
        SampleSelection selection,
        List<Filter> pushed)
        implements Scan, Batch {

    record Partition(List<RecordingFile> files) implements InputPartition {}

    @Override
    public String description() {
        return "perf " + options.table().sqlName() + ", " + Numbers.count(files.size(), "recording") + ", ReadColumns: "
                + List.of(readSchema.fieldNames()) + ", PushedFilters: " + pushed;
    }

    @Override
    public Batch toBatch() {
        return this;
    }

    @Override
    public CustomMetric[] supportedCustomMetrics() {
        return new CustomMetric[] {new Metrics.Read(), new Metrics.Skipped(), new Metrics.Cut()};
    }

    /** Packs the files by the settings that Spark's own formats obey, the largest first. */
    @Override
    public InputPartition[] planInputPartitions() {
        SQLConf settings = spark.sessionState().conf();
        long openCost = settings.filesOpenCostInBytes();
        long total = files.stream().mapToLong(file -> file.size() + openCost).sum();
        long limit = Math.min(
                settings.filesMaxPartitionBytes(), total / spark.sparkContext().defaultParallelism());
        List<Partition> partitions = new ArrayList<>();
        long filled = 0;
        for (RecordingFile file : files.stream()
                .sorted(Comparator.comparingLong(RecordingFile::size).reversed())
                .toList()) {
            if (partitions.isEmpty() || filled + file.size() > limit) {
                partitions.add(new Partition(new ArrayList<>()));
                filled = 0;
            }
            partitions.getLast().files().add(file);
            filled += file.size() + openCost;
        }
        return partitions.toArray(new InputPartition[0]);
    }

    @Override
    public PartitionReaderFactory createReaderFactory() {
        return new PerfReader.Factory(
                options,
                List.of(readSchema.fieldNames()),
                selection,
                SerializableConfiguration.broadcast(spark.sparkContext(), hadoop),
                FileProblems.of(spark));
    }
}
