package dev.pugmark.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class CorpusTest {
    @TempDir
    Path folder;

    /** A row of answers.tsv. */
    record Answer(String file, String kind, String name, String count, String value) {}

    static List<Answer> answers() throws IOException {
        return Files.readAllLines(Prerequisites.corpus("perf-data/answers.tsv")).stream()
                .skip(1)
                .map(line -> line.split("\t", -1))
                .map(row -> new Answer(row[0], row[1], row[2], row[3], row[4]))
                .toList();
    }

    static List<String> files() throws IOException {
        return answers().stream()
                .filter(answer -> answer.kind().equals("samples"))
                .map(Answer::file)
                .toList();
    }

    @ParameterizedTest
    @MethodSource("files")
    void countsAndPeriodsEqualTheAnswers(String file) throws IOException {
        String json =
                Pugmark.run("info", "--json", "-i", path(file)).succeeded().out();
        List<String> events = Pattern.compile("\\{\"name\":\"[^\"]*\",\"samples\":(\\d+),\"period\":(\\d+)}")
                .matcher(json)
                .results()
                .map(event -> event.group(1) + " " + event.group(2))
                .toList();
        assertThat(events)
                .isEqualTo(rows(file, "event").stream()
                        .map(row -> row.count() + " " + row.value())
                        .toList());
        long samples = rows(file, "event").stream()
                .mapToLong(row -> Long.parseLong(row.count()))
                .sum();
        long period = rows(file, "event").stream()
                .mapToLong(row -> Long.parseLong(row.value()))
                .sum();
        assertThat(json).contains("],\"samples\":" + samples + ",\"period\":" + period + ",\"lost\":");
        String records = json.replaceAll("(?s).*\"records\":\\{([^}]*)}.*", "$1");
        assertThat(records.split(",", -1))
                .containsExactlyInAnyOrderElementsOf(rows(file, "record").stream()
                        .map(row -> "\"" + row.name() + "\":" + row.count())
                        .toList());
    }

    @ParameterizedTest
    @MethodSource("files")
    void samplesGiveTheDigest(String file) throws Exception {
        Stream<String> lines =
                Pugmark.run("script", "-i", path(file), "--ns", "-G", "-F", "pid,tid,time,ip").lines().stream()
                        .map(line -> line.strip().split("[ /:]+", -1))
                        .map(words -> words[0] + " " + words[1] + " " + nanoseconds(words[2]) + " " + words[3]);
        // The digest is of records, and one that reads a group yields a sample for each member.
        Answer answer = rows(file, "samples").getFirst();
        boolean readsGroup = rows(file, "event").stream()
                        .mapToLong(row -> Long.parseLong(row.count()))
                        .sum()
                > Long.parseLong(answer.count());
        assertThat(digest(readsGroup ? lines.distinct() : lines)).isEqualTo(answer.value());
    }

    @Test
    void deferredChainsAreJoinedByCookie() throws Exception {
        String file = "deferred-callchain-7.3.data";
        String text = Pugmark.run("script", "-i", path(file), "--ns", "-F", "time,ip")
                .succeeded()
                .out();
        Stream<String> stacks = Stream.of(text.strip().split("\n\n", -1))
                .map(sample -> sample.strip().split(":\\s+", 2))
                .map(parts -> nanoseconds(parts[0]) + " " + parts[1].replaceAll("\\s+", " "));
        assertThat(digest(stacks)).isEqualTo(rows(file, "stacks").getFirst().value());
    }

    @ParameterizedTest
    @MethodSource("files")
    void everyCommandGivesTheSameAtAnyNumberOfJobs(String file) {
        for (String command : List.of(
                "script",
                "report -n",
                "report --no-children -s tid,cpu,srcline",
                "export --format folded",
                "export --format flamegraph",
                "export --format html")) {
            List<Run> runs = Stream.of(1, 2, 7)
                    .map(jobs -> Pugmark.run(Stream.concat(
                                            Stream.of(command.split(" ")), Stream.of("-i", path(file), "--jobs", jobs))
                                    .toArray())
                            .succeeded())
                    .toList();
            assertThat(runs.getFirst().out()).isNotEmpty();
            assertThat(runs)
                    .allMatch(
                            run -> run.out().equals(runs.getFirst().out())
                                    && run.err().equals(runs.getFirst().err()),
                            command);
        }
    }

    @ParameterizedTest
    @MethodSource("files")
    void theDumpHasEveryRecord(String file) throws IOException {
        Run dump = Pugmark.run("report", "--header", "-D", "-i", path(file));
        assertThat(dump.lines().stream().filter(line -> line.contains("]: PERF_RECORD_")))
                .hasSize(rows(file, "record").stream()
                        .mapToInt(row -> Integer.parseInt(row.count()))
                        .sum());
        assertThat(dump.lines().stream().filter(line -> line.startsWith("# event : ")))
                .hasSameSizeAs(rows(file, "event"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            armv7-3.4.data | pid,tid,cpu,time,period,event,ip
            i686-3.4.data | comm,tid,misc,time,ip
            guest-samples-4.4.data | event,period
            hybrid-buildid-mmap-6.18.data | comm,tid,time,period,event,ip
            raw-callchain-branch-3.4.data | comm,cpu,time,event
            remmap-3.4.data | comm,pid,ip,dso
            lbr-4.14.data | ip,brstack
            user-events-6.6.data | event,trace
            tracepoint-damon-5.12.data.zst | trace
            pipe-uprobe.data | event,trace
            amd-branch-spec-5.19.data | brstack
            pebs-weight-struct-5.17.data.zst | addr,weight,ins_lat
            ../unwind/x86_64-cfi/perf.data.zst | tid,uregs
            simpleperf-group-read.data | comm,time,period,event
            """)
    void scriptHasPerfsLayout(String file, String fields) {
        Path plain = file.endsWith(".zst") ? folder.resolve("plain") : path(file);
        if (file.endsWith(".zst")) {
            Run.in(folder, Prerequisites.tool("zstd"), "-d", path(file), "-o", plain)
                    .succeeded();
        }
        List<String> expected = Run.in(
                        folder, Prerequisites.newPerf(), "script", "--guest-code", "-i", plain, "-F", fields)
                .lines();
        assertThat(Pugmark.run("script", "-i", plain, "-F", fields).lines())
                .isNotEmpty()
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "hybrid-buildid-mmap-6.18.data",
                "lost-samples-4.4.data",
                "user-events-6.6.data",
                "armv7-3.4.data"
            })
    void eventsAndBuildIdsAreListedAsByPerf(String file) {
        assertThat(Pugmark.run("evlist", "-i", path(file)).lines())
                .isEqualTo(Run.in(folder, Prerequisites.newPerf(), "evlist", "-i", path(file)).lines().stream()
                        .filter(line -> !line.startsWith("#"))
                        .toList());
        assertThat(Pugmark.run("buildid-list", "-i", path(file)).lines())
                .containsAll(Run.in(folder, Prerequisites.newPerf(), "buildid-list", "-i", path(file)).lines().stream()
                        .filter(line -> line.matches("[0-9a-f]{40} .*"))
                        .toList());
    }

    @Test
    void anotherMachinesKernelIsNotNamedFromThisOne() {
        Run report = Pugmark.run("report", "-i", path("lost-samples-4.4.data"), "-s", "sym");
        assertThat(report.lines().stream().filter(line -> line.contains("[k]")))
                .isNotEmpty()
                .allMatch(line -> line.contains("[k] 0x"));
        assertThat(report.err())
                .contains("[kernel.kallsyms]: frames without a name", "not of the running kernel", "--kallsyms FILE");
    }

    @ParameterizedTest
    @CsvSource({
        "simpleperf-kprobe.data, do_sys_open",
        "simpleperf-arm64-app.data, __start_thread",
        "simpleperf-group-read.data, _dl_addr",
        "hiperf-armv7.data, __clock_gettime64"
    })
    void symbolsStoredInARecordingAreUsed(String file, String function) {
        assertThat(Pugmark.run("export", "--format", "folded", "-i", path(file))
                        .succeeded()
                        .out())
                .contains(";" + function);
    }

    private static Path path(String file) {
        return Prerequisites.corpus("perf-data/" + file);
    }

    private static List<Answer> rows(String file, String kind) throws IOException {
        return answers().stream()
                .filter(answer -> answer.file().equals(file) && answer.kind().equals(kind))
                .toList();
    }

    private static long nanoseconds(String seconds) {
        return Long.parseLong(seconds.replace(".", ""));
    }

    private static String digest(Stream<String> lines) throws NoSuchAlgorithmException {
        byte[] text = lines.map(line -> line + "\n")
                .sorted()
                .collect(Collectors.joining())
                .getBytes(UTF_8);
        return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(text));
    }
}
