package dev.pugmark.cli.live;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What is left when the recorder, its disk, its reader or its command fails. */
class RecordingFaultsTest {
    /** {@code await TEXT FILE} waits until a file holds the text, and {@code ended} until the command has gone. */
    private static final String HELPERS = """
            await() { until grep -qs "$1" $2; do sleep 0.05; done; }
            ended() { while ps -o stat= -p $(cat pid) | grep -qv Z; do sleep 0.05; done; }
            busy='echo $$ >pid; exec ./workload spin 600000'
            """;

    @TempDir
    Path folder;

    private Sandbox sandbox;

    @BeforeEach
    void setUp() {
        sandbox = new Sandbox(folder);
    }

    @Test
    void aFullDiskKeepsBothRecordingsAndEndsTheCommand() throws IOException {
        Files.writeString(folder.resolve("perf.data"), "former");
        Run run = sh("(ulimit -f 200; pugmark record -N -g -- sh -c \"$busy\"); status=$?; ended; exit $status");
        assertThat(run.status()).isEqualTo(1);
        assertThat(run.err()).contains("cannot write perf.data", "so far can be read", "sh gets SIGTERM");
        assertThat(folder.resolve("perf.data.old")).hasContent("former");
        assertUnfinishedButReadable();
    }

    @Test
    void noRoomAtTheStartLeavesEveryFileAsItWas() throws IOException {
        for (String name : List.of("perf.data", "perf.data.old", "counts")) {
            Files.writeString(folder.resolve(name), name);
        }
        Run run = sh(
                "(ulimit -f 0; pugmark record -z true; pugmark record -N true; pugmark stat -o counts true) 2>&1 | cat");
        assertThat(run.out())
                .contains("cannot load zstd", "cannot write perf.data", "cannot write counts")
                .doesNotContain("Exception");
        assertThat(folder.toFile().list())
                .containsExactlyInAnyOrder("perf.data", "perf.data.old", "counts", "workload");
        for (String name : List.of("perf.data", "perf.data.old", "counts")) {
            assertThat(folder.resolve(name)).hasContent(name);
        }
    }

    @Test
    void perfReadsTheFileOfAKilledRecorder() {
        sh("pugmark record -N -g -z -- sh -c './workload spin 300; sleep 0.3; kill -9 $PPID'");
        assertUnfinishedButReadable();
    }

    @Test
    void aStoppedCommandIsWokenToGetItsSignal() {
        Run run = sh("""
                "$@" record -N -- sh -c 'echo $$ >pid; kill -STOP $$' & await . pid
                await 'State:.T' /proc/$(cat pid)/status; kill -HUP $!; wait $!""");
        assertThat(run.status()).isEqualTo(129);
        assertThat(Pugmark.run("info", "-i", folder.resolve("perf.data"))
                        .succeeded()
                        .err())
                .isEmpty();
    }

    @Test
    void aCommandThatIgnoresSignalsCanBeLeftBehind() {
        Run run = sh("""
                "$@" record -N -- sh -c 'trap "" TERM; echo $$ >pid; exec sleep 600' 2>log & await . pid
                kill $!; await 'interrupt again' log; kill $!; wait $!; status=$?; kill -9 $(cat pid); cat log; exit $status""");
        assertThat(run.status()).isEqualTo(143);
        assertThat(run.out()).contains("interrupt again");
    }

    @Test
    void aStalledReaderCanBeGivenUp() {
        Run run = sh("""
                mkfifo pipe; exec 3<>pipe
                "$@" record -N --call-graph dwarf -o - -- sh -c "./workload spin 100; $busy" >pipe 2>log & await . pid
                kill $!; await 'waiting for the reader' log; kill $!; wait $!; status=$?; ended; cat log; exit $status""");
        assertThat(run.status()).isEqualTo(143);
        assertThat(run.out()).contains("the recording is unfinished");
    }

    @Test
    void aReaderThatGoesEndsTheCommand() {
        Run run = sh("pugmark record -N -g -o - -- sh -c \"$busy\" | (await . pid; head -c 9000 >/dev/null); ended");
        assertThat(run.err()).contains("sh gets SIGTERM");
    }

    @Test
    void whatASlowReaderCostsIsCounted() {
        Run run = sh("""
                pugmark record -N -m 8 -e minor-faults -c 1 -d -o - -- sh -c './workload faults 50000; echo done >mark' |
                (await done mark; cat >perf.data)""");
        long lost = Long.parseLong(run.err().replaceAll("(?s).*: (\\d+) records were lost.*", "$1"));
        assertThat(lost).isPositive();
        assertThat(lost + Sandbox.samplesWritten(run)).isBetween(50_000L, 51_000L);
        Run script = Pugmark.run("script", "-i", folder.resolve("perf.data"), "-F", "tid");
        assertThat(script.lines()).hasSize((int) Sandbox.samplesWritten(run));
        assertThat(script.err()).contains(lost + " samples");
    }

    @Test
    void anAttachedProcessIsFollowedThroughExecToItsExit() {
        sh("sh -c 'until [ -e perf.data ]; do sleep 0.05; done; exec ./workload spin 200' & pugmark record -N -p $!")
                .succeeded();
        assertThat(Pugmark.run("script", "-i", folder.resolve("perf.data"), "-F", "comm,ip,sym")
                        .lines())
                .anyMatch(line -> line.contains("workload") && line.endsWith(" hot"));
    }

    private void assertUnfinishedButReadable() {
        Run ours = Pugmark.run("script", "-i", folder.resolve("perf.data"), "-G", "-F", "ip,sym");
        assertThat(ours.err()).contains("unfinished");
        for (String perf : Sandbox.bothPerfs()) {
            assertThat(Sandbox.containing(sandbox.samples(perf, "ip,sym"), " hot"))
                    .as(perf)
                    .isBetween(1L, Sandbox.containing(ours.lines(), " hot"));
        }
    }

    private Run sh(String script) {
        return sandbox.sh(HELPERS + script);
    }
}
