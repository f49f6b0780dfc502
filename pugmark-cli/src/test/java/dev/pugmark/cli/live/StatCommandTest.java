package dev.pugmark.cli.live;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StatCommandTest {
    @TempDir
    Path folder;

    private Sandbox sandbox;

    @BeforeEach
    void setUp() {
        sandbox = new Sandbox(folder);
    }

    private static long firstField(String line) {
        return Long.parseLong(line.split(",", 2)[0]);
    }

    @Test
    void countsTheCommandAndNothingOfOurs() {
        String arguments = " stat -x, -e page-faults -- ./workload faults 10000";
        assertThat(firstField(sandbox.sh("pugmark" + arguments).succeeded().err()))
                .isCloseTo(
                        firstField(sandbox.sh(Prerequisites.tool("perf") + arguments)
                                .succeeded()
                                .err()),
                        withinPercentage(0.2));
    }

    /** With the numbers masked, and the ratios' units, which depend on them. */
    @ParameterizedTest
    @ValueSource(strings = {"", "-x';'", "-j", "-r 2 -x,", "-r 2 -j", "-I 5000", "-I 5000 -j", "-o /dev/stdout -x,"})
    void layoutsEqualPerfs(String flags) {
        String arguments = " stat " + flags + " -e task-clock:u,faults:u -- ./workload spin 5 2>&1";
        UnaryOperator<String> shape = text -> text.replaceAll("started on .*", "")
                .replaceAll(" *\\d+\\.(\\d+)", " N.$1")
                .replaceAll("(?<![.\\d]) *\\d+", "N")
                .replaceAll("\\d", "0")
                .replaceAll("[KM]?/sec *", "/sec")
                .replaceAll(" +\n", "\n");
        assertThat(shape.apply(
                        sandbox.sh("LC_ALL=C pugmark" + arguments).succeeded().out()))
                .isEqualTo(shape.apply(sandbox.sh("LC_ALL=C " + Prerequisites.tool("perf") + arguments)
                        .succeeded()
                        .out()));
    }

    @Test
    void statusSignalsAndStreamsPassThrough() {
        Run run = sandbox.sh(
                "echo in | pugmark stat --log-fd 7 -x, -e faults:u sh -c 'cat; echo err >&2; exit 42' 7>log");
        assertThat(List.of(run.status(), run.out(), run.err())).isEqualTo(List.of(42, "in\n", "err\n"));
        assertThat(folder.resolve("log")).content().contains(",faults");
        assertThat(sandbox.sh("pugmark stat sh -c 'kill -SEGV $$'").status()).isEqualTo(139);
        run = sandbox.sh(
                "pugmark stat sh -c 'trap \"exit 5\" TERM; kill $PPID; for i in $(seq 200); do sleep 0.05; done'");
        assertThat(run.status()).isEqualTo(5);
        assertThat(run.err()).contains("Performance counter stats");
    }

    @Test
    void anInterruptOfTheWholeGroupEndsTheRepeatsAndStillPrints() {
        Run run = sandbox.sh(
                "setsid -w env --default-signal=INT \"$@\" stat -r 50 -x, -e faults sh -c 'echo run; kill -INT 0'");
        assertThat(List.of(run.status(), run.out())).isEqualTo(List.of(130, "run\n"));
        assertThat(run.err()).contains(",faults");
    }

    @Test
    void theCommandStartsAsTheShellWouldHaveStartedIt() throws IOException {
        Files.writeString(
                folder.resolve("launch"),
                "options=(); source '" + Prerequisites.root()
                        + "/scripts/launcher/inherited.sh'; note_inherited; exec \"$1\" \"${options[@]}\" \"${@:2}\"");
        Files.writeString(
                folder.resolve("state"),
                "grep -E '^Sig(Blk|Ign)' /proc/self/status | grep -o '.......$'; ls /proc/self/fd; ulimit -Sn; umask; printf '%s%s' \"$1\" \"$ODD\" | od -x");
        String unusual =
                "chmod +x state; export LC_ALL=C ODD=$'\\xfe'; trap '' PIPE QUIT; ulimit -Sn 300; umask 27; exec 5</dev/null; env --block-signal=USR1 ";
        assertThat(sandbox.sh(unusual + "bash launch \"$@\" stat -o /dev/null bash state $'\\xff'")
                        .succeeded()
                        .out())
                .isEqualTo(
                        sandbox.sh(unusual + "bash state $'\\xff'").succeeded().out())
                .contains("300", "feff");
    }

    @Test
    void aDelayLeavesOutTheStart() {
        Run run = sandbox.sh(
                "pugmark stat -x, -D 700 -e faults -- sh -c './workload faults 20000; sleep 1.2; ./workload faults 5000'");
        assertThat(firstField(run.succeeded().err())).isBetween(5000L, 5500L);
    }

    @Test
    void intervalsOfARunningProcessEndWithIt() {
        Run run = sandbox.sh(
                "mkfifo gate; (read -r _ <gate; exec ./workload faults 7000) & pugmark stat -x, -I 100 -e faults -p $! -o log &"
                        + " until [ -s log ]; do sleep 0.05; done; echo >gate; wait; grep faults log | cut -d, -f2");
        assertThat(run.lines()).first().isEqualTo("<not counted>");
        assertThat(run.lines().stream()
                        .filter(line -> !line.startsWith("<"))
                        .mapToLong(Long::parseLong)
                        .sum())
                .isBetween(7000L, 7500L);
    }

    @Test
    void aFailedRunLeavesTheOutputFileAlone() throws IOException {
        Path log = Files.writeString(folder.resolve("log"), "former");
        assertThat(Pugmark.run("stat", "-o", log, "--", folder.resolve("missing"))
                        .status())
                .isEqualTo(127);
        assertThat(log).hasContent("former");
        assertThat(Pugmark.run("stat", "--log-fd", "987", "true").err()).contains("descriptor 987");
    }

    @Test
    void theToolEventsEqualTheTimesBelowTheTable() {
        String table = sandbox.sh("LC_ALL=C pugmark stat -e duration_time,user_time,system_time ./workload spin 50")
                .succeeded()
                .err();
        Map.of("duration_time", "time elapsed", "user_time", "user", "system_time", "sys")
                .forEach((event, footing) -> {
                    Matcher both = Pattern.compile(
                                    "(?s)(\\d+) ns +" + event + ".* (\\d+)\\.(\\d{9}) seconds " + footing)
                            .matcher(table);
                    assertThat(both.find()).as(table).isTrue();
                    assertThat(Long.parseLong(both.group(1))).isEqualTo(Long.parseLong(both.group(2) + both.group(3)));
                });
    }
}
