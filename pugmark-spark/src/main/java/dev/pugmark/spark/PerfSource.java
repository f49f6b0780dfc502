package dev.pugmark.spark;

import java.util.Map;
import java.util.SortedMap;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * Reads recordings as tables.
 *
 * {@snippet :
 * spark.read().format("perf").option("table", "samples").load("hdfs:///profiles/2026-*")
 * }
 */
public final class PerfSource implements TableProvider, DataSourceRegister {
    /** Spark calls this. */
    public PerfSource() {}

    /**
     * {@return the files that this application's queries have left out so far, under {@code ignoreCorruptFiles} or
     * {@code ignoreMissingFiles}, each with the reason}
     *
     * @param spark a session of the application
     */
    public static SortedMap<String, String> skippedFiles(SparkSession spark) {
        return FileProblems.of(spark).list(true);
    }

    /**
     * {@return the recordings that were read as far as they go, because they break off, each with the reason}
     *
     * @param spark a session of the application
     */
    public static SortedMap<String, String> cutFiles(SparkSession spark) {
        return FileProblems.of(spark).list(false);
    }

    @Override
    public String shortName() {
        return "perf";
    }

    @Override
    public StructType inferSchema(CaseInsensitiveStringMap options) {
        return SparkRows.schemaOf(ReadOptions.tableOf(options));
    }

    @Override
    public org.apache.spark.sql.connector.catalog.Table getTable(
            StructType schema, Transform[] partitioning, Map<String, String> options) {
        return new PerfTable(SparkSession.active(), new CaseInsensitiveStringMap(options));
    }
}
