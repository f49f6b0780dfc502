package dev.pugmark.spark;

import dev.pugmark.sql.SampleSelection;
import dev.pugmark.sql.Table;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.SupportsPushDownFilters;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.sources.*;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Takes from Spark the columns that a query needs, and its conditions on a sample's event and time. */
final class PerfScanBuilder implements SupportsPushDownRequiredColumns, SupportsPushDownFilters {
    private static final String EVENT = "event";
    private static final String TIME = "time";

    private final SparkSession spark;
    private final Configuration hadoop;
    private final List<RecordingFile> files;
    private final ReadOptions options;
    private final List<Filter> pushed = new ArrayList<>();
    private StructType columns;
    private SampleSelection selection = SampleSelection.ALL;

    PerfScanBuilder(SparkSession spark, Configuration hadoop, List<RecordingFile> files, ReadOptions options) {
        this.spark = spark;
        this.hadoop = hadoop;
        this.files = files;
        this.options = options;
        columns = SparkRows.schemaOf(options.table());
    }

    @Override
    public void pruneColumns(StructType needed) {
        columns = needed;
    }

    /** Gives those that Spark must apply itself. */
    @Override
    public Filter[] pushFilters(Filter[] filters) {
        List<Filter> rest = new ArrayList<>();
        for (Filter filter : filters) {
            SampleSelection narrowed = options.table() == Table.SAMPLES ? narrowedBy(filter) : null;
            if (narrowed == null) {
                rest.add(filter);
            } else {
                selection = narrowed;
                pushed.add(filter);
            }
        }
        return rest.toArray(new Filter[0]);
    }

    @Override
    public Filter[] pushedFilters() {
        return pushed.toArray(new Filter[0]);
    }

    @Override
    public Scan build() {
        return new PerfScan(spark, hadoop, files, options, columns, selection, List.copyOf(pushed));
    }

    /** Null for a filter that a selection cannot express exactly. */
    private @Nullable SampleSelection narrowedBy(Filter filter) {
        if (List.of(filter.references()).equals(List.of(TIME))) {
            return narrowedByTime(filter);
        }
        Set<String> events = eventsOf(filter);
        if (events != null) {
            return selection.onlyEvents(events);
        }
        return filter instanceof IsNotNull present && present.attribute().equals(EVENT) ? selection : null;
    }

    private @Nullable SampleSelection narrowedByTime(Filter filter) {
        long min = Long.MIN_VALUE;
        long max = Long.MAX_VALUE;
        return switch (filter) {
            case IsNotNull _ -> selection.onlyTimes(min, max);
            case EqualTo is when is.value() instanceof Long time -> selection.onlyTimes(time, time);
            case GreaterThanOrEqual is when is.value() instanceof Long time -> selection.onlyTimes(time, max);
            case LessThanOrEqual is when is.value() instanceof Long time -> selection.onlyTimes(min, time);
            case GreaterThan is
            when is.value() instanceof Long time && time < max -> selection.onlyTimes(time + 1, max);
            case LessThan is when is.value() instanceof Long time && time > min -> selection.onlyTimes(min, time - 1);
            default -> null;
        };
    }

    private static @Nullable Set<String> eventsOf(Filter filter) {
        if (filter instanceof Or either) {
            Set<String> left = eventsOf(either.left());
            Set<String> right = eventsOf(either.right());
            return left == null || right == null
                    ? null
                    : Stream.concat(left.stream(), right.stream()).collect(Collectors.toSet());
        } else if (filter instanceof EqualTo is && is.attribute().equals(EVENT) && is.value() instanceof String name) {
            return Set.of(name);
        } else if (filter instanceof In among && among.attribute().equals(EVENT)) {
            return Arrays.stream(among.values())
                    .filter(Objects::nonNull)
                    .map(Object::toString)
                    .collect(Collectors.toSet());
        }
        return null;
    }
}
