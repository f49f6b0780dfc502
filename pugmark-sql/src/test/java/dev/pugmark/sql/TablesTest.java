package dev.pugmark.sql;

import static dev.pugmark.testkit.Recordings.KERNEL;
import static dev.pugmark.testkit.Recordings.USER;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.machine.image.SymbolOptions;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.sql.duckdb.Database;
import dev.pugmark.sql.duckdb.ResultFormat;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import dev.pugmark.trace.samples.Itrace;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The rows of the tables, against the corpus's answers and against perf. */
class TablesTest {
    private static final AnalysisOptions EXACT =
            AnalysisOptions.defaults().with(Itrace.EXACT.with(Itrace.Choice.ERRORS, false));
    private static final Path EXAMPLES = Prerequisites.root().resolve("examples");
    private static final Path PRIMES = EXAMPLES.resolve("primes.data.zst");

    @TempDir
    Path folder;

    /** The rows, without the header. */
    private static List<String> rows(String query, AnalysisOptions options, List<Path> files) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (Database database = new Database(
                files.stream().<Source>map(file -> new Recorded(file, options)).toList(), List.of(), 2)) {
            database.query(query, ResultFormat.named("csv"), out);
        }
        return out.toString(UTF_8).lines().skip(1).toList();
    }

    private static List<String> rows(String query, Path file) {
        return rows(query, List.of(file));
    }

    private static List<String> rows(String query, List<Path> files) {
        return rows(query, EXACT, files);
    }

    private static List<String> rows(String query, Path file, Path symfs) {
        return rows(query, EXACT.with(SymbolOptions.under(symfs)), List.of(file));
    }

    private static List<Path> recordingsIn(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.filter(file -> file.getFileName().toString().contains(".data"))
                    .sorted()
                    .toList();
        }
    }

    private record Recorded(Path file, AnalysisOptions options) implements Source {
        @Override
        public String name() {
            return file.toString();
        }

        @Override
        public String place() {
            return name();
        }

        @Override
        public Input input() {
            return Input.of(file).repeatable();
        }

        @Override
        public AnalysisOptions options(Input input) {
            return options;
        }
    }

    private static Path corpus(String name) {
        return Prerequisites.corpus("perf-data/" + name);
    }

    private static Map<String, List<String[]>> answers(String kind) throws IOException {
        return Files.readAllLines(corpus("answers.tsv")).stream()
                .map(line -> line.split("\t"))
                .filter(row -> row[1].equals(kind))
                .collect(Collectors.groupingBy(row -> row[0], TreeMap::new, Collectors.toList()));
    }

    @Test
    void countsAndPeriodsOfEveryCorpusFileAreItsAnswers() throws IOException {
        Map<String, List<String[]>> files = answers("event");
        assertThat(files).hasSizeGreaterThan(40);
        files.forEach((file, events) -> assertThat(rows("select count(*), sum(period) from samples", corpus(file)))
                .as(file)
                .containsExactly(
                        events.stream().mapToLong(row -> Long.parseLong(row[3])).sum() + ","
                                + events.stream()
                                        .mapToLong(row -> Long.parseLong(row[4]))
                                        .sum()));
    }

    @Test
    void threadsTimesAndAddressesHaveTheCorpusDigests() throws IOException {
        List<String> expected = answers("samples").values().stream()
                .map(row -> row.getFirst()[0] + "," + row.getFirst()[4])
                .toList();
        String query = """
                with lines as (select recording_id, printf('%d %d %d %x', coalesce(pid, -1), coalesce(tid, -1),
                    coalesce(time, 0), coalesce(ip, 0)) || chr(10) as line from samples)
                select parse_filename(path), sha256(string_agg(line, '' order by line))
                from lines join recordings using (recording_id) group by 1""";
        // There, each record gives two rows.
        Predicate<String> isPlain = line -> !line.startsWith("simpleperf-group-read");
        assertThat(rows(query, recordingsIn(corpus("."))).stream().filter(isPlain))
                .containsExactlyInAnyOrderElementsOf(
                        expected.stream().filter(isPlain).toList());
    }

    @Test
    void thereIsAMappingForEachRecordThatPerfCounts() throws IOException {
        List<String> expected = new ArrayList<>();
        answers("record").forEach((file, types) -> {
            long count = types.stream()
                    .filter(row -> row[2].startsWith("MMAP"))
                    .mapToLong(row -> Long.parseLong(row[3]))
                    .sum();
            expected.add(file + "," + count);
        });
        assertThat(rows(
                        "select parse_filename(r.path), count(mode) from recordings r left join mappings using (recording_id) group by 1",
                        recordingsIn(corpus("."))))
                .containsExactlyInAnyOrderElementsOf(expected);
    }

    @Test
    void memoryColumnsAndTracepointFieldsArePerfs() {
        Path loads = corpus("pebs-load-latency-4.4.data");
        assertThat(rows("select printf('%x %d', coalesce(data_address, 0), weight) from samples", loads))
                .isNotEmpty()
                .isEqualTo(perf(loads, "addr,weight"));
        assertThat(rows("select distinct data_op from samples", loads)).contains("LOAD");

        assertThat(rows("select distinct data_op, data_level from samples", corpus("pipe-user-stack.data")))
                .containsExactly(",");

        Path switches = corpus("user-events-6.6.data");
        assertThat(rows(
                        "select 'next_pid=' || (fields ->> 'next_pid') from samples where event = 'sched:sched_switch'",
                        switches))
                .isNotEmpty()
                .isEqualTo(perf(switches, "event,trace").stream()
                        .filter(line -> line.startsWith("sched:sched_switch"))
                        .map(line -> line.replaceFirst(".*(next_pid=\\d+).*", "$1")
                                .replaceFirst(".*==> .*:(\\d+) .*", "next_pid=$1"))
                        .toList());
    }

    private List<String> perf(Path file, String fields) {
        return Run.in(folder, Prerequisites.newPerf(), "script", "-f", "-i", file, "-F", fields).lines().stream()
                .map(line -> line.strip().replaceAll("\\s+", " "))
                .toList();
    }

    @Test
    void switchesAreTheTimesBetweenPerfsRecords() {
        // perf script --show-switch-events has OUT at ...247756146 and IN at ...248805312.
        assertThat(rows(
                        "select tid, comm, start_time, end_time, duration from switches where state = 'off'",
                        corpus("switch-namespaces-4.14.data")))
                .containsExactly("5969,sleep,1056482247756146,1056482248805312,1049166");
        assertThat(rows("select count(*) from switches", PRIMES)).containsExactly("0");
    }

    @Test
    void callsAndSamplesOfATraceAddUpToItsInstructions() {
        Path trace = Prerequisites.corpus("intel-pt/static-c");
        assertThat(rows(
                        "select (select sum(instructions) from calls where depth = 0), (select sum(period) from samples)",
                        trace.resolve("perf.data"),
                        trace.resolve("images")))
                .containsExactly("59234,59234");
        assertThat(rows(
                        "select count(branch_target) > 6000, count(*) from samples",
                        EXACT.with(SymbolOptions.under(trace.resolve("images"))).with(Itrace.parse("b")),
                        List.of(trace.resolve("perf.data"))))
                .containsExactly("true,6553");
    }

    /** This malloc jumps to a hook, which jumps back to malloc. flow --slowest gives the first one 17336 ns. */
    @Test
    void aCallLastsUntilWhatItJumpedToReturns() {
        Path trace = Prerequisites.corpus("intel-pt/dynamic-c");
        assertThat(rows(
                        "select duration, duration_with_jumps from calls where function in ('malloc', 'exit') order by start_time",
                        trace.resolve("perf.data"),
                        trace.resolve("images")))
                .satisfiesExactly(
                        row -> assertThat(row).isEqualTo("158,17336"),
                        row -> assertThat(row).isEqualTo("14772,14772"),
                        row -> assertThat(row).doesNotContainPattern(",\\d"));
    }

    @Test
    void idsDependOnBuildIdAndOffsetAlone() throws IOException {
        Random random = new Random(9);
        String id = "12".repeat(16);
        for (int machine = 0; machine < 6; machine++) {
            long text = 0xffffffff80000000L + (random.nextInt(400) << 21);
            long base = random.nextLong(1L << 34) << 12;
            // The last machine has another build of the program; some have the id as old versions of perf pad it.
            String build = machine == 5 ? "34".repeat(20) : machine % 2 == 0 ? id : id + "00000000";
            new Recordings()
                    .mmap(KERNEL, -1, text, 1 << 20, text, "[kernel.kallsyms]_text", "ab".repeat(20))
                    .mmap(USER, 7, base, 0x4000, 0x1000, "/opt/" + machine + "/app", build)
                    .sample(USER, 7, base + 0x10, base + 0x200)
                    .sample(KERNEL, 7, text + 0x40)
                    .writeTo(folder.resolve(machine + ".data"));
        }
        assertThat(rows(
                        "select mode, dso_offset, count(*) from samples group by stack_id, frame_id, 1, 2 order by 3",
                        recordingsIn(folder)))
                .containsExactly("user,0x1010,1", "user,0x1010,5", "kernel,0x40,6");
        // Exported tables hold these.
        assertThat(rows("select frame_id, stack_id from samples limit 1", PRIMES, EXAMPLES))
                .containsExactly("6337385917235825692,8652406279136379463");
    }

    @Test
    void addressesKeepAllBitsAndCanBeTypedAsPrinted() {
        Random random = new Random(4);
        Recordings recording = new Recordings();
        List<String> expected = new ArrayList<>();
        for (long ip : LongStream.concat(LongStream.of(0, -1, Long.MIN_VALUE, Long.MAX_VALUE), random.longs(3000))
                .toArray()) {
            recording.sample(USER, 1, 1, ip, new long[0]);
            expected.add("0x" + Long.toHexString(ip));
        }
        Path file = recording.writeTo(folder.resolve("a.data"));
        assertThat(rows("select ip from samples", file)).isEqualTo(expected);
        assertThat(rows(
                        "select ip & 0xfff, '0x10' as \"0x1\", $$0x2$$ as a0x3 /* ' */ from samples where ip = 0xFFFFffffffffffff -- '",
                        file))
                .containsExactly("0xfff,0x10,0x2");
    }

    @Test
    void symfsCanBeAFolderByBuildId() throws IOException {
        String id = rows("select build_id from samples limit 1", PRIMES).getFirst();
        String entry = ".build-id/" + id.substring(0, 2) + "/" + id.substring(2);
        for (String name : List.of(id + ".elf", entry, entry + "/elf", entry + ".debug")) {
            Path symbols = Files.createTempDirectory(folder, "symbols");
            Files.createDirectories(symbols.resolve(name).getParent());
            Files.copy(EXAMPLES.resolve("primes"), symbols.resolve(name));
            assertThat(rows("select mode(symbol) from samples", PRIMES, symbols))
                    .as(name)
                    .containsExactly("is_prime");
        }
    }

    @Test
    void theManualNamesEveryColumn() throws IOException {
        String manual = Files.readString(Prerequisites.root().resolve("docs/sql.md"));
        for (Table table : Table.values()) {
            String section =
                    manual.split("### " + table.sqlName() + "\n", -1)[1].split("\n##", -1)[0];
            table.columnNames().stream()
                    .skip(1)
                    .forEach(name -> assertThat(section).contains("`" + name + "`"));
        }
    }
}
