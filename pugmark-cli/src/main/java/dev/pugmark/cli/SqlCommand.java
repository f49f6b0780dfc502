package dev.pugmark.cli;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.FilesInUse;
import dev.pugmark.sql.Table;
import dev.pugmark.sql.duckdb.Database;
import dev.pugmark.sql.duckdb.ResultFormat;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        description = {
            "Runs SQL on recordings, with DuckDB. The tables are recordings, samples, stacks, frames, mappings, switches, waits, calls and branches; 'describe samples' lists the columns of one.",
            "Example: pugmark sql 'select symbol, count(*) as n from samples group by symbol order by n desc limit 10'"
        })
final class SqlCommand implements Action {
    private static final Pattern COPY_TARGET = Pattern.compile("(?i)(?<!\\bsimilar\\s)\\bto\\s*+'((?:[^']++|'')++)'");

    @Option(
            names = {"-i", "--input"},
            arity = "1..*",
            paramLabel = "FILE",
            description =
                    "Recordings, globs, or folders that export --format parquet wrote; - for standard input. Default: perf.data, or a pipe on standard input.")
    private List<String> inputs = new ArrayList<>();

    @Mixin
    final ForceFlag force = new ForceFlag();

    @Option(names = "--format", paramLabel = "FORMAT", description = "table (the default), csv or json.")
    private String format = "table";

    @Parameters(
            paramLabel = "QUERY",
            arity = "0..1",
            description = "One or more statements; the last one's rows are printed.")
    private @Nullable String query;

    @Mixin
    private final BareTraceFlags bare = new BareTraceFlags();

    @Mixin
    private final AnalysisFlags analysis = new AnalysisFlags();

    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public int run(Console console) {
        ResultFormat chosen = ResultFormat.named(format);
        // -i takes all words up to the next flag, so that the shell can expand a glob.
        String sql = query == null && inputs.size() > 1 && !isFile(inputs.getLast()) ? inputs.removeLast() : query;
        if (sql == null || sql.isBlank()) {
            throw new PugmarkException(
                    "give a query, as in pugmark sql 'select count(*) from samples'. The tables are " + Table.names());
        }
        TableInputs tables = new TableInputs(bare, inputs, analysis, true, requireNonNull(spec), console);
        // DuckDB writes these files itself.
        CompletableFuture<Void> masked = console.maskFiles();
        COPY_TARGET
                .matcher(sql)
                .results()
                .forEach(to -> FilesInUse.checkReplaceable(Path.of(to.group(1).replace("''", "'"))));
        try (Database database = tables.open()) {
            masked.join();
            database.query(sql, chosen, console.out());
            console.report(database.findings());
        }
        return 0;
    }

    private static boolean isFile(String word) {
        return new File(word).exists();
    }
}
