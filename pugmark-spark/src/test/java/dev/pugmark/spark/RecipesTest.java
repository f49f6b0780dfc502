package dev.pugmark.spark;

import static dev.pugmark.testkit.Recordings.KERNEL;
import static dev.pugmark.testkit.Recordings.USER;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.sql.duckdb.Database;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.TracepointRecordings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the queries of docs/sql-recipes.md in both engines, on recordings whose answers are known. */
class RecipesTest {
    private static final Path EXAMPLES = Prerequisites.root().resolve("examples");

    @TempDir
    Path folder;

    private static List<String> run(String heading, List<Path> files, Path symbols) throws IOException {
        String query = Engines.recipes(Prerequisites.root()).get(heading);
        SparkSession spark = Engines.local();
        Engines.createViews(spark, files, symbols);
        try (Database duckDb = Engines.duckDb(files, symbols)) {
            List<String> rows = Engines.rows(duckDb, query);
            assertThat(Engines.rows(spark.sql(query))).isEqualTo(rows);
            return rows.stream()
                    .map(row -> row.replaceAll("\"\\w+\":|[\"{}]", ""))
                    .toList();
        }
    }

    /** Each host has booted its kernel at another address, and has left its kallsyms in the folder. */
    private Path host(int number, String release, int inSchedule, int inMemcpy) throws IOException {
        long text = 0xffffffff81000000L + ((long) number << 21);
        String id = (release.equals("6.1.0") ? "aa" : "bb").repeat(20);
        Files.writeString(
                folder.resolve(id + "-" + Long.toHexString(text) + ".kallsyms"),
                "%x T _text\n%x T schedule\n%x T memcpy\n%x T _etext\n"
                        .formatted(text, text + 0x100, text + 0x200, text + 0x300));
        Recordings recording = new Recordings()
                .withFeature(3, 8, "host" + number)
                .withFeature(4, 8, release)
                .mmap(KERNEL, -1, text, 0x1000, text, "[kernel.kallsyms]_text", id);
        for (int i = 0; i < 10; i++) {
            boolean inKernel = i < inSchedule + inMemcpy;
            recording.sample(inKernel ? KERNEL : USER, 5, inKernel ? text + (i < inSchedule ? 0x110 : 0x210) : 0x1000);
        }
        return recording.writeTo(folder.resolve(number + ".data"));
    }

    private List<Path> fleet() throws IOException {
        return List.of(host(1, "6.1.0", 1, 4), host(2, "6.1.0", 1, 4), host(3, "6.12.0", 6, 3));
    }

    @Test
    void eachHasATest() throws IOException {
        assertThat(Engines.recipes(Prerequisites.root())).hasSize(9);
    }

    /** The example program, whose is_prime lies at 0x401040. */
    private static Recordings primes(long fields) {
        return new Recordings()
                .withFields(fields, 0, 0)
                .mmap(USER, 1, 0x401000, 0x1000, 0x1000, "/primes", "00bb8cf6a442ab339e8229e18d7050f621e689ed");
    }

    @Test
    void mispredictedBranches() throws IOException {
        long[] stack = {0x401060, 0x401080, 1, 0x401043, 0x40106e, 2, 0x401060, 0x401080, 2};
        Path file = primes(1 << 11)
                .sample(USER, 1, 1, 0x401080, new long[0], 3L, stack)
                .writeTo(folder.resolve("branches.data"));
        assertThat(run("The branches that are mispredicted most", List.of(file), EXAMPLES))
                .satisfiesExactly(
                        row -> assertThat(row).startsWith("is_prime,8,primes,").endsWith(",2,1"),
                        row -> assertThat(row).startsWith("is_prime,7,primes,").endsWith(",1,0"));
    }

    @Test
    void latencyByVariable() throws IOException {
        Recordings recording = primes(1 << 3 | 1 << 14);
        // The program has no variables, so it reads its own code. The address comes before the CPU.
        for (long[] access : new long[][] {{0x401048, 30}, {0x401048, 12}, {0x401040, 7}, {0x7000_0000, 99}}) {
            recording.record(9, USER, 0x401060L, 1, 1, 2_000_000_000L, access[0], 0, 0, 1L, 0L, access[1]);
        }
        assertThat(run("Latency by variable", List.of(recording.writeTo(folder.resolve("loads.data"))), EXAMPLES))
                .containsExactly("is_prime,8,2,42", "is_prime,0,1,7");
    }

    @Test
    void timeBySystemCall() throws IOException {
        String enter = "raw_syscalls:sys_enter";
        String exit = "raw_syscalls:sys_exit";
        Path file = new TracepointRecordings()
                .define(enter, "\"\"", "long id:8")
                .define(exit, "\"\"", "long id:8", "long ret:8")
                .hit(exit, 50, 0, 7, 1, 59L, 0L)
                .hit(enter, 100, 0, 7, 1, 0L)
                .hit(enter, 110, 1, 8, 1, 257L)
                .hit(exit, 140, 1, 8, 1, 257L, -2L)
                .hit(enter, 150, 1, 8, 1, 0L)
                .hit(exit, 200, 1, 8, 1, 0L, 1L)
                .hit(exit, 600, 0, 7, 1, 0L, 1L)
                .hit(enter, 700, 0, 7, 1, 1L)
                .hit(exit, 9000, 0, 7, 1, 3L, 0L)
                .writeTo(folder.resolve("calls.data"));
        assertThat(run("Time by system call", List.of(file), folder))
                .containsExactly("read,2,0,550,500", "openat,1,1,30,30");
    }

    @Test
    void timeByKernelLock() throws IOException {
        String begin = "lock:contention_begin";
        String end = "lock:contention_end";
        Path file = new TracepointRecordings()
                .define(begin, "\"\"", "void * lock_addr:8")
                .define(end, "\"\"", "void * lock_addr:8")
                .hit(end, 50, 0, 7, 1, 0xaL)
                .hit(begin, 100, 0, 7, 1, 0xaL)
                .hit(begin, 120, 0, 7, 1, 0xaL)
                .hit(begin, 130, 0, 0, 1, 0xbL)
                .hit(begin, 140, 1, 0, 1, 0xbL)
                .hit(end, 150, 0, 0, 1, 0xbL)
                .hit(end, 170, 1, 0, 1, 0xbL)
                .hit(end, 500, 0, 7, 1, 0xaL)
                .hit(begin, 600, 0, 7, 1, 0xaL)
                .hit(end, 610, 0, 7, 1, 0xaL)
                .hit(begin, 700, 0, 7, 1, 0xaL)
                .writeTo(folder.resolve("locks.data"));
        assertThat(run("Time by kernel lock", List.of(file), folder)).containsExactly("0xa,2,410,400", "0xb,2,50,30");
    }

    @Test
    void hottestFunctions() throws IOException {
        assertThat(run("The hottest functions across a fleet", fleet(), folder))
                .containsExactly(
                        "[unknown],[unknown],null,11000,3",
                        "aa".repeat(20) + ",[kernel.kallsyms],memcpy,8000,2",
                        "bb".repeat(20) + ",[kernel.kallsyms],schedule,6000,1",
                        "bb".repeat(20) + ",[kernel.kallsyms],memcpy,3000,1",
                        "aa".repeat(20) + ",[kernel.kallsyms],schedule,2000,2");
    }

    @Test
    void kernelRegression() throws IOException {
        assertThat(run("A regression between two kernel versions", fleet(), folder))
                .containsExactly("schedule,10.0,60.0,50.0", "memcpy,40.0,30.0,-10.0");
    }

    @Test
    void slowestCalls() throws IOException {
        Path trace = Prerequisites.corpus("intel-pt/static-c");
        long callsThatPerfSaw = new String(
                        MappedFile.open(trace.resolve("expected/perf-branches.txt.zst")).stream()
                                .readAllBytes(),
                        UTF_8)
                .lines()
                .filter(line -> line.matches(".*: +(call|jmp) .*=> +\\w+ malloc\\+0x0"))
                .count();
        List<String> rows = run(
                "The slowest calls of one function in a trace",
                List.of(trace.resolve("perf.data")),
                trace.resolve("images"));
        assertThat(rows.stream().map(row -> Long.valueOf(row.split(",", -1)[2])).toList())
                .isNotEmpty()
                .hasSize((int) Math.min(10, callsThatPerfSaw))
                .isSortedAccordingTo(Comparator.reverseOrder());
    }

    @Test
    void sharedPages() throws IOException {
        Recordings one = new Recordings().withFields(1 << 19, 0, 0);
        long[][] accesses = {{1, 0x5008}, {2, 0x5ff0}, {2, 0x5010}, {1, 0x6000}, {1, 0x6008}, {1, 0}, {2, 0}};
        for (long[] access : accesses) {
            one.sample(USER, (int) access[0], (int) access[0], 0x1000, new long[0], access[1]);
        }
        Path first = one.writeTo(folder.resolve("1.data"));
        Path second = new Recordings()
                .withFields(1 << 19, 0, 0)
                .sample(USER, 3, 3, 0x1000, new long[0], 0x6000L)
                .writeTo(folder.resolve("2.data"));
        assertThat(run("Physical pages shared between processes", List.of(first, second), folder))
                .containsExactly(first + ",0x5000,2,3");
    }

    @Test
    void inclusiveTime() throws IOException {
        Path primes = EXAMPLES.resolve("primes.data.zst");
        long inMain;
        try (var recording = dev.pugmark.api.Recording.open(primes, EXAMPLES)) {
            inMain = recording
                    .samples()
                    .filter(sample -> sample.frames().toString().contains("main"))
                    .mapToLong(dev.pugmark.api.Sample::period)
                    .sum();
        }
        List<Path> twice = List.of(primes, Files.copy(primes, folder.resolve("copy.zst")));
        assertThat(run("Time in a function and its callees", twice, EXAMPLES))
                .contains("main," + 2 * inMain)
                .anyMatch(row -> row.startsWith("divides,"));
    }
}
