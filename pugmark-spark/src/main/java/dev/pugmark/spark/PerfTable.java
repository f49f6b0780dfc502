package dev.pugmark.spark;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.pugmark.PugmarkException;
import dev.pugmark.sql.Table;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/** One table over the files that {@code load} found. As with Spark's own formats, they are listed once. */
final class PerfTable implements SupportsRead {
    private final SparkSession spark;
    private final CaseInsensitiveStringMap options;
    private final Table table;
    private final Configuration hadoop;
    private final List<RecordingFile> files;
    private final @Nullable String symbols;

    PerfTable(SparkSession spark, CaseInsensitiveStringMap options) {
        this.spark = spark;
        this.options = options;
        table = ReadOptions.tableOf(options);
        hadoop = spark.sessionState().newHadoopConf();
        options.asCaseSensitiveMap().forEach((key, value) -> {
            if (value != null && !key.equals("path") && !key.equals("paths")) {
                hadoop.set(key, value);
            }
        });
        symbols = options.containsKey("symbols") ? SymbolFolder.check(options.get("symbols"), hadoop) : null;
        files = RecordingFile.list(paths(options), hadoop);
    }

    @Override
    public String name() {
        return "perf " + table.sqlName();
    }

    @Override
    @SuppressWarnings("deprecation") // columns() is derived from it.
    public StructType schema() {
        return SparkRows.schemaOf(table);
    }

    @Override
    public Set<TableCapability> capabilities() {
        return Set.of(TableCapability.BATCH_READ);
    }

    @Override
    public ScanBuilder newScanBuilder(CaseInsensitiveStringMap ignored) {
        return new PerfScanBuilder(spark, hadoop, files, ReadOptions.of(options, symbols, spark));
    }

    private static List<String> paths(CaseInsensitiveStringMap options) {
        List<String> paths = new ArrayList<>();
        try {
            Collections.addAll(
                    paths, new ObjectMapper().readValue(options.getOrDefault("paths", "[]"), String[].class));
        } catch (JsonProcessingException e) {
            throw new PugmarkException("the option paths is not a JSON list of names", e);
        }
        if (options.containsKey("path")) {
            paths.add(options.get("path"));
        }
        if (paths.isEmpty()) {
            throw new PugmarkException("name the recordings, as in load(\"/profiles/*.data\")");
        }
        return paths;
    }
}
