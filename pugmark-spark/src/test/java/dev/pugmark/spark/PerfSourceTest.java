package dev.pugmark.spark;

import static dev.pugmark.testkit.Recordings.USER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pugmark.sql.Table;
import dev.pugmark.sql.duckdb.*;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PerfSourceTest {
    private static final Path EXAMPLES = Prerequisites.root().resolve("examples");
    private static final Path PRIMES = EXAMPLES.resolve("primes.data.zst");

    private final SparkSession spark = Engines.local();

    @TempDir
    Path folder;

    private static Path corpus(String name) {
        return Prerequisites.corpus("perf-data/" + name);
    }

    private static List<String> sorted(List<String> rows) {
        return rows.stream().sorted().toList();
    }

    /** Hadoop's view file system is not the local one, and needs no server. */
    private DataFrameReader mounted(String mount) {
        return spark.read()
                .format("perf")
                .option(
                        "fs.viewfs.mounttable." + mount + ".link./fleet",
                        folder.toUri().toString());
    }

    @Test
    void everyTableHasTheRowsOfDuckDbAndOfTheParquetFiles() {
        Path trace = Prerequisites.corpus("intel-pt/static-c");
        List<Path> files = List.of(
                trace.resolve("perf.data"),
                corpus("user-events-6.6.data"),
                corpus("pebs-load-latency-4.4.data"),
                corpus("simpleperf-arm64-app.data"),
                corpus("pipe-zstd2-trailing-text-6.16.data"));
        Path symbols = trace.resolve("images");
        Engines.createViews(spark, files, symbols);
        try (Database duckDb = Engines.duckDb(files, symbols)) {
            ParquetFolder.write(duckDb, folder);
            for (Table table : Table.values()) {
                String query = "select " + String.join(", ", table.columnNames()) + " from " + table.sqlName();
                List<String> expected = sorted(Engines.rows(duckDb, query));
                Dataset<Row> parquet = spark.read().parquet(folder + "/" + table.sqlName() + ".parquet");
                assertThat(sorted(Engines.rows(spark.sql(query)))).isNotEmpty().isEqualTo(expected);
                assertThat(sorted(Engines.rows(parquet))).isEqualTo(expected);
                assertThat(parquet.schema())
                        .isEqualTo(spark.table(table.sqlName()).schema());
            }
        }
    }

    @Test
    void theCorpusHasItsAnswers() throws IOException {
        long[] sums = new long[2];
        Files.readAllLines(corpus("answers.tsv")).stream()
                .map(line -> line.split("\t", -1))
                .filter(row -> row[1].equals("event"))
                .forEach(row -> Arrays.setAll(sums, i -> sums[i] + Long.parseLong(row[3 + i])));
        Dataset<Row> samples =
                spark.read().format("perf").load(corpus("answers.tsv").getParent() + "/*.data*");
        assertThat(samples.count()).isEqualTo(sums[0]);
        assertThat(samples.selectExpr("sum(period)").first().getLong(0)).isEqualTo(sums[1]);
    }

    @Test
    void prunesColumnsAndPushesEventAndTimeDown() {
        List<Path> files = List.of(corpus("i686-3.4.data"), corpus("pipe-group-6.8.data"), PRIMES);
        Engines.createViews(spark, files, EXAMPLES);
        long time = spark.sql("select percentile_approx(time, 0.5) from samples where event = 'cycles'")
                .first()
                .getLong(0);
        try (Database duckDb = Engines.duckDb(files, EXAMPLES)) {
            for (String condition : List.of(
                    "event = 'cycles' and time < " + time,
                    "event in ('cycles', 'branches', null) and time <= " + time,
                    "(event = 'cpu-clock:u' or event = 'cycles') and time > " + time,
                    "time >= " + time,
                    "time = " + time)) {
                String query = "select tid from samples where " + condition;
                Dataset<Row> result = spark.sql(query);
                assertThat(result.queryExecution().executedPlan().toString())
                        .contains("ReadColumns: [tid]")
                        .doesNotContain("Filter ");
                assertThat(sorted(Engines.rows(result))).isNotEmpty().isEqualTo(sorted(Engines.rows(duckDb, query)));
            }
            String query = "select count(*) as n from samples where event = 'branches' or time > " + time;
            assertThat(Engines.rows(spark.sql(query))).isEqualTo(Engines.rows(duckDb, query));
        }
    }

    @Test
    void readsRecordingsAndSymbolsFromAnotherFileSystem() throws IOException {
        Files.copy(PRIMES, Files.createDirectories(folder.resolve("hosts/a")).resolve("perf.data"));
        Files.writeString(folder.resolve("hosts/_SUCCESS"), "");
        String id = "00bb8cf6a442ab339e8229e18d7050f621e689ed";
        for (String layout : List.of(id + ".elf", ".build-id/00/" + id.substring(2) + "/elf")) {
            Path symbols = Files.createTempDirectory(folder, "symbols");
            Files.createDirectories(symbols.resolve(layout).getParent());
            Files.copy(EXAMPLES.resolve("primes"), symbols.resolve(layout));
            Dataset<Row> samples = mounted("one")
                    .option("symbols", "viewfs://one/fleet/" + symbols.getFileName())
                    .load("viewfs://one/fleet/hosts");
            assertThat(samples.selectExpr("mode(symbol)").first().getString(0)).isEqualTo("is_prime");
        }
    }

    @Test
    void aBadFileFailsWithItsNameOrIsSkippedAndCounted() throws IOException {
        byte[] good = new Recordings().sample(USER, 1, 2).sample(USER, 1, 3).toFile();
        Files.write(folder.resolve("good.data"), good);
        Files.write(folder.resolve("cut.data"), Arrays.copyOf(good, good.length - 8));
        Files.writeString(folder.resolve("bad.data"), "this is no recording, whatever its name says");
        String glob = "viewfs://two/fleet/*.data";
        assertThatThrownBy(() -> mounted("two").load(glob).count())
                .hasMessageContaining("viewfs://two/fleet/bad.data: offset 0x0")
                .hasMessageContaining("ignoreCorruptFiles");

        spark.conf().set("spark.sql.files.ignoreCorruptFiles", true);
        try {
            Dataset<Row> samples = mounted("two").load(glob);
            assertThat(samples.collectAsList()).hasSize(3);
            var metrics = samples.queryExecution()
                    .executedPlan()
                    .collectLeaves()
                    .head()
                    .metrics();
            assertThat(Stream.of("Read", "Skipped", "Cut")
                            .map(name -> metrics.apply("recordings" + name).value()))
                    .containsExactly(2L, 1L, 1L);
        } finally {
            spark.conf().unset("spark.sql.files.ignoreCorruptFiles");
        }
        assertThat(PerfSource.skippedFiles(spark)).containsKey("viewfs://two/fleet/bad.data");
        assertThat(PerfSource.cutFiles(spark)).containsKey("viewfs://two/fleet/cut.data");
    }

    @Test
    void aFileThatHasGoneIsNotTakenForACorruptOne() throws IOException {
        Path file = new Recordings().sample(USER, 1, 2).writeTo(folder.resolve("gone.data"));
        Dataset<Row> strict =
                spark.read().format("perf").option("ignoreCorruptFiles", true).load(file.toString());
        Dataset<Row> lenient =
                spark.read().format("perf").option("ignoreMissingFiles", true).load(file.toString());
        Files.delete(file);
        assertThatThrownBy(strict::count).hasMessageContaining(file + ": it is gone");
        assertThat(lenient.count()).isZero();
    }

    @Test
    void wrongOptionsFailOnTheDriver() {
        assertThatThrownBy(() ->
                        spark.read().format("perf").option("table", "sample").load(PRIMES.toString()))
                .hasMessageContaining(Table.names());
        assertThatThrownBy(() -> spark.read().format("perf").load(folder + "/*.none"))
                .hasMessageContaining("no file matches");
        assertThatThrownBy(() -> Engines.reader(spark, Table.SAMPLES, folder.resolve("none"))
                        .load(PRIMES.toString()))
                .hasMessageContaining("option symbols");
    }
}
