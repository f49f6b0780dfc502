package dev.pugmark.cli.live;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.testkit.Run;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

/** {@code --control}, {@code -D -1} and {@code --timeout}, on the real kernel. */
class ControlTest {
    /** Each phase runs a program of its own name, and only the second is to be measured. */
    private static final String PHASES = """
            mkfifo ctl ack; exec 8<>ctl 9<>ack
            for name in before during after; do cp "$(type -P dd)" $name; done
            cat >phases <<'END'
            tell() { printf "$1" >ctl; read -r -t 60 answer <ack; [ "$answer" = ack ] || exit 9; }
            fault() { ./$1 if=/dev/zero of=/dev/null bs=$(($2 * $(getconf PAGESIZE))) count=1 2>/dev/null; }
            fault before 6000; tell 'enable\\n'; fault during 300; tell disable; fault after 6000; tell 'ping\\0'
            END
            """;

    @TempDir
    Path folder;

    private Sandbox sandbox;

    @BeforeEach
    void start() {
        sandbox = new Sandbox(folder);
    }

    @ParameterizedTest
    @ValueSource(strings = {"fifo:ctl,ack", "fd:8,9"})
    void statCountsOnlyWhileEnabled(String channel) {
        Run run = sandbox.sh(PHASES + "pugmark stat -x, -e page-faults -D -1 --control " + channel + " bash phases")
                .succeeded();
        assertThat(Long.parseLong(run.err().split(",", -1)[0])).isBetween(50L, 3000L);
    }

    @Test
    void recordSamplesOnlyWhileEnabledAndStillKnowsTheMappings() {
        sandbox.sh(PHASES + "pugmark record -N -e page-faults:u -c 1 -D -1 --control fifo:ctl,ack bash phases")
                .succeeded();
        assertThat(sandbox.sh("pugmark script -F comm,ip,dso").lines())
                .anyMatch(line -> line.matches(" *during .*/during\\)"))
                .noneMatch(line -> line.matches(" *(before|after) .*") || line.contains("unknown"));
    }

    @Test
    void oneEventCanBeEnabledAndTheRunStopped() {
        Run run = sandbox.sh(
                        "mkfifo ctl ack; pugmark stat -e page-faults,task-clock -D -1 --control fifo:ctl,ack bash -c '"
                                + "for c in \"enable task-clock\" \"enable nothing\" bogus; do echo $c >ctl; read -r <ack; done; echo stop >ctl; exec sleep 600'")
                .succeeded();
        assertThat(run.err())
                .containsPattern("<not counted> +page-faults")
                .containsPattern("\\d msec task-clock")
                .contains("event nothing", "'bogus'");
    }

    @Test
    void aTimeoutEndsTheCommandAndThreadsAreNamedAsInPerf() {
        assertThat(
                        sandbox.sh(
                                "sleep 600 & pugmark stat --per-thread -e task-clock -p $! --timeout 20 sleep 600; echo $? $!; kill $!"))
                .satisfies(run -> assertThat(run.err())
                        .contains("\n           sleep-" + run.out().strip().replaceFirst("^0 ", "") + " "));
    }

    @Test
    void aChannelThatCannotWorkIsRefusedBeforeTheCommandRuns() {
        Run run = sandbox.sh(
                        "mkfifo ctl; touch file; for c in fifo:file fifo:ctl,ctl fd:77 ctl; do pugmark stat --control $c touch ran && exit 1; done; test ! -e ran")
                .succeeded();
        assertThat(run.err().lines()).hasSize(4);
        assertThat(run.err()).contains("mkfifo", "its own answers", "descriptor 77", "not understood");
    }

    @ParameterizedTest
    @CsvSource({"'', cycles:P", "--call-graph=dwarf, cycles", "--call-graph=auto, cycles"})
    void theDefaultEventFollowsTheCallGraph(String flag, String event) {
        TopFlags flags = CommandLine.populateCommand(
                new TopFlags(), (flag + " true").strip().split(" ", -1));
        assertThat(flags.options(_ -> {}).events.getFirst().leader().setting(EventSpec.TYPED))
                .isEqualTo(event);
    }
}
