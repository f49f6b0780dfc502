package dev.pugmark.e2e.sql;

import static dev.pugmark.e2e.sql.SqlTest.PRIMES;
import static dev.pugmark.e2e.sql.SqlTest.rows;
import static dev.pugmark.testkit.Recordings.USER;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.pugmark.cli.Pugmark;
import dev.pugmark.sql.Table;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How recordings are named, how results are printed, and what bad input gets. */
class SqlInputTest {
    private static final String COUNT = "select count(*) from samples";

    @TempDir
    Path folder;

    private Path withThreads(String file, String... names) {
        Recordings recording = new Recordings();
        for (int i = 0; i < names.length; i++) {
            recording.comm(i + 1, i + 1, names[i]).sample(USER, i + 1, 0x1000);
        }
        return recording.writeTo(folder.resolve(file));
    }

    private static String failure(Object... args) {
        Run run = Pugmark.run(args);
        assertThat(run.status()).isEqualTo(1);
        assertThat(run.out()).isEmpty();
        assertThat(run.err().lines()).hasSize(1);
        assertThat(run.err()).doesNotContain("Exception", "internal error");
        return run.err();
    }

    @Test
    void takesSeveralFilesGlobsAndPipes() throws IOException {
        Path a = withThreads("a.data", "a");
        Path b = withThreads("b.data", "b", "b");
        Files.copy(b, Files.createDirectories(folder.resolve("x/y")).resolve("b.data"));
        assertThat(Pugmark.run("sql", "-i", a, b, COUNT).lines()).endsWith("           3");
        assertThat(rows(COUNT, a, "-i", b, a)).containsExactly("3");
        assertThat(rows(COUNT, folder + "/?.data")).containsExactly("3");
        Files.createSymbolicLink(folder.resolve("latest.data"), b);
        assertThat(rows(COUNT, folder + "/*.data")).containsExactly("3");
        // A copy is a recording of its own, and does not multiply a join.
        assertThat(rows(COUNT + " join recordings using (recording_id)", folder + "/**/*.data"))
                .containsExactly("5");
        assertThat(Pugmark.withInput(
                                new ByteArrayInputStream(
                                        new Recordings().sample(USER, 1, 2).toPipe()),
                                "sql",
                                "-i",
                                "-",
                                "--format=csv",
                                "select path, ip from samples, recordings")
                        .lines())
                .containsExactly("path,ip", "'-,0x2");
        assertThat(failure("sql", "-i", folder + "/*.none", COUNT)).contains("no file matches");
        assertThat(failure("sql", "-i", a, b)).contains("give a query");
        assertThat(Pugmark.run("sql", "-i", a, b, COUNT + " join stacks using (stack_id)")
                        .err())
                .contains("recording_id");
    }

    @Test
    void namesStayText() {
        Path file = withThreads(
                "x'); drop view samples; --[1].data",
                "'); select 1; --",
                "=1+1",
                " +1",
                "-1",
                "@a",
                "a,\"b\"",
                "\t=\033[2J\n",
                "",
                "ü");
        assertThat(rows("select comm, -pid from samples", file))
                .containsExactly(
                        "\"'); select 1; --\",-1",
                        "'=1+1,-2",
                        "' +1,-3",
                        "'-1,-4",
                        "'@a,-5",
                        "\"a,\"\"b\"\"\",-6",
                        "\\x09=\\x1b[2J\\x0a,-7",
                        "\"\",-8",
                        "ü,-9");
        assertThat(Pugmark.run("sql", "-i", file, "select comm from samples")
                        .succeeded()
                        .out())
                .doesNotContain("\033");
        assertThat(Pugmark.run("sql", "-i", file, "--format=json", "select path from recordings")
                        .out())
                .contains(file.toString());
    }

    @Test
    void printsTablesAndJson() {
        Path file = withThreads("a.data", "first", "b");
        String query = "select comm, ip, pid / 2 as half, symbol, [ip] as l, {a: ip, n: 1} as l from samples";
        assertThat(Pugmark.run("sql", "-i", file, query).lines())
                .containsExactly(
                        "comm       ip  half  symbol  l           l",
                        "-----  ------  ----  ------  ----------  --------------------",
                        "first  0x1000   0.5  NULL    [\"0x1000\"]  {\"a\":\"0x1000\",\"n\":1}",
                        "b      0x1000   1.0  NULL    [\"0x1000\"]  {\"a\":\"0x1000\",\"n\":1}");
        assertThat(Pugmark.run("sql", "-i", file, "--format", "json", query + " limit 1")
                        .out())
                .isEqualTo("""
                [
                {"comm":"first","ip":"0x1000","half":0.5,"symbol":null,"l":["0x1000"],"l_1":{"a":"0x1000","n":1}}
                ]
                """);
    }

    @Test
    void aWrongNameGetsTheRightOnes() {
        for (String query : List.of(
                "select sym from samples",
                "select s.sym from samples s",
                "select 1 from samples join stacks using (stack)",
                "select * exclude (sym) from samples",
                "select count(*) from SAMPLES where sym = 'a' group by 1")) {
            assertThat(failure("sql", "-i", PRIMES, query)).contains(String.join(", ", Table.SAMPLES.columnNames()));
        }
        assertThat(failure("sql", "-i", PRIMES, "from sample")).contains(Table.names());
        assertThat(failure("sql", "-i", PRIMES, "selec 1")).contains("syntax error", "selec");
        assertThat(failure("sql", "-i", PRIMES, "select comm::int from samples"))
                .contains("Could not convert");
        assertThat(failure("sql", "--format", "xml", COUNT)).contains("table, csv, json");
    }

    @Test
    void aBadFileIsNamedAndLeavesAnEarlierExportAlone() throws IOException {
        Path good = withThreads("a.data", "a");
        Path bad = Files.writeString(folder.resolve("bad.data"), "this is no recording, whatever its name says");
        assertThat(failure("sql", "-i", good, bad, COUNT)).contains(bad.toString());

        Path out = folder.resolve("out");
        assertThat(failure("export", "--format=parquet", "-i", bad, "-o", out)).contains(bad.toString());
        assertThat(out).doesNotExist();
        Pugmark.run("export", "--format=parquet", "-i", good, "-o", out).succeeded();
        assertThat(failure("export", "--format=parquet", "-i", PRIMES, "-i", bad, "-o", out))
                .contains("bad.data");
        assertThat(rows(COUNT, out)).containsExactly("1");
        assertThat(out.toFile().list()).hasSize(Table.values().length);
        assertThat(failure("export", "--format=parquet", "-i", good, "-o", good))
                .contains("needs a folder");
        assertThat(failure("export", "--format=parquet", "-i", good)).contains("-o DIR");
    }

    @Test
    void aRecordingInTwoInputsIsRefusedAndExportsGetTheAdviceOnJoins() {
        Path a = withThreads("a.data", "a");
        Path b = withThreads("b.data", "b");
        Path one = folder.resolve("one");
        Path both = folder.resolve("both");
        Pugmark.run("export", "--format=parquet", "-i", a, "-o", one).succeeded();
        Pugmark.run("export", "--format=parquet", "-i", one, "-i", b, "-o", both)
                .succeeded();
        assertThat(failure("sql", "-i", one, both, COUNT)).contains(a + " is in 2 of the inputs");
        assertThat(failure("sql", "-i", b, both, COUNT)).contains(b + " is in 2 of the inputs");

        String join = COUNT + " join stacks using (stack_id)";
        assertThat(Pugmark.run("sql", "-i", both, join).succeeded().err()).contains("recording_id");
        assertThat(Pugmark.run("sql", "-i", one, join).succeeded().err()).isEmpty();
    }

    @Test
    void aHexNumberIsNeverTakenForZeroWithAName() {
        assertThat(rows("select 0xffff_0000", PRIMES)).containsExactly("0xffff0000");
        for (String number : List.of("0xffg", "0x", "0x1ffffffffffffffff")) {
            assertThat(failure("sql", "select 1 & " + number)).contains(number + " is not a hex number");
        }
    }

    @Test
    void aCutFileGivesItsWholeRecordsAndSaysSo() throws IOException {
        byte[] whole = Files.readAllBytes(withThreads("a.data", "a", "b"));
        Path cut = Files.write(folder.resolve("cut.data"), Arrays.copyOf(whole, whole.length - 8));
        Run run = Pugmark.run("sql", "-i", cut, "--format=csv", "select comm, is_cut from samples, recordings");
        assertThat(run.lines()).containsExactly("comm,is_cut", "a,true");
        assertThat(run.err()).contains("cut.data");
    }

    @Test
    void duckDbFetchesNothingButReadsLocalFiles() throws IOException {
        AtomicInteger requests = new AtomicInteger();
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            requests.incrementAndGet();
            exchange.sendResponseHeaders(404, -1);
            exchange.close();
        });
        server.start();
        try {
            String url = "http://127.0.0.1:" + server.getAddress().getPort();
            for (String query : List.of(
                    "install httpfs from '" + url + "'",
                    "force install '" + url + "/a.duckdb_extension'",
                    "set extension_directories = ['" + folder + "']; install httpfs from '" + url + "'",
                    "set custom_extension_repository = '" + url + "'",
                    "set enable_external_access = true",
                    "from read_csv('" + url + "/a.csv')",
                    "attach '" + url + "/a.db'")) {
                assertThat(failure("sql", query)).as(query).isNotEmpty();
            }
        } finally {
            server.stop(0);
        }
        assertThat(requests).hasValue(0);
        Path owners = Files.writeString(folder.resolve("owners.csv"), "comm,team\nprimes,maths\n");
        assertThat(rows("select distinct team from samples join '" + owners + "' using (comm)", PRIMES))
                .containsExactly("maths");
    }

    @Test
    void otherCommandsLoadNothingOfDuckDb() {
        List<String> command = new ArrayList<>(Pugmark.command("export", "--format=folded", "-i", PRIMES));
        command.add(1, "-verbose:class");
        assertThat(Run.in(folder, command.toArray()).succeeded().out())
                .contains("dev.pugmark.cli.ExportCommand")
                .doesNotContain("org.duckdb", "java.sql.");
    }
}
