package dev.pugmark.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.base.text.Json;
import dev.pugmark.machine.image.SymbolOptions;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.sql.Source;
import dev.pugmark.sql.Table;
import dev.pugmark.sql.duckdb.*;
import dev.pugmark.trace.samples.Itrace;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Spark and DuckDB side by side. Both give a row as the JSON that {@code pugmark sql} prints. */
final class Engines {
    private Engines() {}

    /** Bound to loopback, and without a web UI. */
    static SparkSession.Builder builder(String master) {
        return SparkSession.builder()
                .master(master)
                .appName("pugmark")
                .config("spark.ui.enabled", false)
                .config("spark.driver.host", "127.0.0.1")
                .config("spark.driver.bindAddress", "127.0.0.1")
                .config("spark.sql.shuffle.partitions", 2)
                .config(
                        "spark.sql.warehouse.dir",
                        Path.of(System.getProperty("java.io.tmpdir"), "unused").toString());
    }

    static SparkSession local() {
        // Generating code and planning again cost more than these small queries.
        return builder("local[2]")
                .config("spark.sql.codegen.wholeStage", false)
                .config("spark.sql.adaptive.enabled", false)
                .getOrCreate();
    }

    static DataFrameReader reader(SparkSession spark, Table table, Path symbols) {
        return spark.read().format("perf").option("table", table.sqlName()).option("symbols", symbols.toString());
    }

    static void createViews(SparkSession spark, List<Path> files, Path symbols) {
        String[] names = files.stream().map(Path::toString).toArray(String[]::new);
        for (Table table : Table.values()) {
            reader(spark, table, symbols).load(names).createOrReplaceTempView(table.sqlName());
        }
    }

    static List<String> rows(Dataset<Row> result) {
        String[] names = result.columns();
        List<String> lines = new ArrayList<>();
        for (Row row : result.collectAsList()) {
            Map<String, Object> members = new LinkedHashMap<>();
            for (int i = 0; i < names.length; i++) {
                members.put(
                        names[i],
                        row.get(i) instanceof BigDecimal address
                                ? "0x" + address.toBigIntegerExact().toString(16)
                                : row.get(i));
            }
            lines.add(Json.of(members));
        }
        return lines;
    }

    static Database duckDb(List<Path> files, Path symbols) {
        return new Database(
                files.stream().<Source>map(file -> new LocalFile(file, symbols)).toList(), List.of(), 2);
    }

    static List<String> rows(Database database, String query) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        database.query(query, ResultFormat.JSON, out);
        return out.toString(UTF_8)
                .lines()
                .filter(line -> line.startsWith("{"))
                .map(line -> line.endsWith(",") ? line.substring(0, line.length() - 1) : line)
                .toList();
    }

    /** The queries of the recipes page, by heading. */
    static Map<String, String> recipes(Path root) throws IOException {
        Map<String, String> recipes = new LinkedHashMap<>();
        Pattern.compile("(?ms)^## ([^\\n]*).*?```sql\\n(.*?)```")
                .matcher(Files.readString(root.resolve("docs/sql-recipes.md")))
                .results()
                .forEach(recipe -> recipes.put(recipe.group(1), recipe.group(2)));
        return recipes;
    }

    private record LocalFile(Path file, Path symbols) implements Source {
        @Override
        public String name() {
            return file.toString();
        }

        @Override
        public String place() {
            return file.toAbsolutePath().normalize().toString();
        }

        @Override
        public Input input() {
            return Input.of(file);
        }

        @Override
        public AnalysisOptions options(Input input) {
            return AnalysisOptions.defaults().with(SymbolOptions.under(symbols)).with(Itrace.EXACT);
        }
    }
}
