package dev.pugmark.spark;

import dev.pugmark.machine.image.SymbolOptions;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.sql.Table;
import dev.pugmark.trace.samples.Itrace;
import java.io.Serializable;
import java.nio.file.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/** The options of one read, checked on the driver. */
record ReadOptions(
        Table table,
        @Nullable String symbols,
        boolean inline,
        @Nullable String itrace,
        boolean ignoresCorrupt,
        boolean ignoresMissing)
        implements Serializable {

    static Table tableOf(CaseInsensitiveStringMap options) {
        return Table.named(options.getOrDefault("table", Table.SAMPLES.sqlName()));
    }

    static ReadOptions of(CaseInsensitiveStringMap options, @Nullable String symbols, SparkSession spark) {
        ReadOptions read = new ReadOptions(
                tableOf(options),
                symbols,
                options.getBoolean("inline", true),
                options.get("itrace"),
                flag("ignoreCorruptFiles", options, spark),
                flag("ignoreMissingFiles", options, spark));
        // A wrong option must not pass for a corrupt file on an executor.
        var _ = read.analysis(null);
        return read;
    }

    /** One thread for each task: Spark runs as many tasks as there are cores. */
    AnalysisOptions analysis(@Nullable Path symfs) {
        Itrace samples = itrace == null ? Itrace.EXACT : Itrace.parse(itrace);
        return AnalysisOptions.defaults()
                .with(SymbolOptions.under(symfs))
                .withJobs(1)
                .inlining(inline)
                .with(samples.with(Itrace.Choice.ERRORS, false));
    }

    /** As for Spark's own formats, the option wins over the session's setting. */
    private static boolean flag(String name, CaseInsensitiveStringMap options, SparkSession spark) {
        return options.getBoolean(name, Boolean.parseBoolean(spark.conf().get("spark.sql.files." + name)));
    }
}
