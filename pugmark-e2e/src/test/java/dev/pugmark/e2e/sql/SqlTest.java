package dev.pugmark.e2e.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.sql.Table;
import dev.pugmark.testkit.Prerequisites;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Queries beside the exports of the same recordings. */
class SqlTest {
    static final Path EXAMPLES = Prerequisites.root().resolve("examples");
    static final Path PRIMES = EXAMPLES.resolve("primes.data.zst");

    @TempDir
    Path folder;

    /** The rows, without the header. */
    static List<String> rows(String query, Object... flags) {
        List<Object> words = new ArrayList<>(List.of("sql", query, "--format", "csv", "-i"));
        words.addAll(List.of(flags));
        List<String> lines = Pugmark.run(words.toArray()).lines();
        return lines.subList(1, lines.size());
    }

    private static Path corpus(String name) {
        return Prerequisites.corpus("perf-data/" + name);
    }

    @Test
    void onlyWhatTheQueryNeedsIsComputed() {
        // Looking for the binary is what makes the remark.
        assertThat(Pugmark.run("sql", "-i", PRIMES, "select comm, max(ip) from samples group by 1")
                        .succeeded()
                        .err())
                .isEmpty();
        assertThat(Pugmark.run("sql", "-i", PRIMES, "select distinct symbol from samples")
                        .succeeded()
                        .err())
                .contains("--symfs");
    }

    @Test
    void stacksAndFramesGiveTheFoldedStacksAtAnyNumberOfThreads() {
        String query = """
                with paths as (select stack_id, string_agg(function, '>' order by depth desc) as path
                    from stacks join frames using (frame_id) group by 1)
                select comm || '>' || path || ' ' || count(*) from samples join paths using (stack_id) group by comm, path""";
        for (String inline : List.of("--inline", "--no-inline")) {
            assertThat(rows(query, PRIMES, "--symfs", EXAMPLES, inline))
                    .containsExactlyInAnyOrderElementsOf(
                            Pugmark.run("export", "--format", "folded", "-i", PRIMES, "--symfs", EXAMPLES, inline)
                                    .lines()
                                    .stream()
                                    .map(line -> line.replace(';', '>').replace("_[i]", ""))
                                    .toList());
        }
        assertThat(rows(
                        "select distinct file, line from frames where function = 'divides' and is_inlined",
                        PRIMES,
                        "--symfs",
                        EXAMPLES))
                .contains("./primes.c,4");
        Path large = corpus("guest-samples-4.4.data");
        for (String table : List.of("samples", "stacks", "frames")) {
            assertThat(rows("from " + table, large, "--jobs", 1)).isEqualTo(rows("from " + table, large, "--jobs", 5));
        }
    }

    @Test
    void parquetHasTheSameRows() {
        Path trace = Prerequisites.corpus("intel-pt/static-c");
        Object[] inputs = {
            corpus("user-events-6.6.data"),
            "-i",
            corpus(".") + "/pebs-load*",
            "-i",
            trace.resolve("perf.data"),
            "--symfs",
            trace.resolve("images")
        };
        Path out = folder.resolve("it's [a] x=*");
        Pugmark.run(Stream.concat(
                                Stream.of("export", "--format", "parquet", "--arguments", "-o", out, "-i"),
                                Stream.of(inputs))
                        .toArray())
                .succeeded();
        assertThat(rows("select count(*) from recordings", out)).containsExactly("3");
        for (Table table : Table.values()) {
            assertThat(rows("from " + table.sqlName(), out))
                    .isNotEmpty()
                    .isEqualTo(rows("from " + table.sqlName(), inputs));
        }
        assertThat(out.toFile().list()).hasSize(Table.values().length);
        assertThat(Pugmark.run("sql", "-i", out, "--pid", 1, "from samples").err())
                .contains("WHERE");
    }

    @Test
    void anExportHasTheInlinedFramesAndLinesOfAQuery() {
        Path out = folder.resolve("out");
        for (String inline : List.of("--inline", "--no-inline")) {
            Pugmark.run("export", "--format=parquet", "-o", out, "-i", PRIMES, "--symfs", EXAMPLES, inline)
                    .succeeded();
            for (String table : List.of("samples", "stacks", "frames")) {
                assertThat(rows("from " + table, out))
                        .isNotEmpty()
                        .isEqualTo(rows("from " + table, PRIMES, "--symfs", EXAMPLES, inline));
            }
        }
    }
}
