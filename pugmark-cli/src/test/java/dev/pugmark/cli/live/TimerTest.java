package dev.pugmark.cli.live;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.linux.host.Permissions;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Pugmark without privileges, under a seccomp filter that refuses perf events. */
class TimerTest {
    private static final Path SOURCES = Prerequisites.root().resolve("pugmark-cli/src/test/resources/timer");

    @TempDir
    Path folder;

    private Sandbox sandbox;

    @BeforeEach
    void setUp() {
        sandbox = new Sandbox(folder);
        build("refuse");
    }

    @Test
    void profileFollowsThreadsChildrenAndExecAndWeighsByTime() {
        build("shares");
        Run run = refused("confined profile -- ./shares");
        assertThat(run.status()).as(run.err()).isEqualTo(7);
        assertThat(run.err())
                .containsOnlyOnce("sampling by timer at 250 Hz, without kernel frames")
                .contains("seccomp");
        assertThat(run.out()).contains("by timer").containsPattern("timer +shares +\\w+ < asleep < main");

        List<String> samples = sandbox.sh("pugmark sql --format csv 'select function, sum(period) from samples"
                        + " join stacks using (stack_id) join frames on frames.frame_id = stacks.frame_id group by 1'")
                .lines();
        for (String function : List.of("in_main", "in_thread", "after_exec", "in_bursts")) {
            long truth = numberAfter(function + " ", run.out().lines().toList());
            assertThat(numberAfter(function + ",", samples)).as(function).isBetween(truth * 6 / 10, truth * 14 / 10);
        }
        assertThat(sandbox.sh("pugmark report -s comm --no-children -g none").out())
                .contains("renamed");
        for (String perf : Sandbox.bothPerfs()) {
            assertThat(sandbox.samples(perf, "ip,sym"))
                    .hasSameSizeAs(sandbox.sh("pugmark script -G -F tid").lines())
                    .anyMatch(line -> line.endsWith(" after_exec"));
        }
    }

    @Test
    void theProgramCannotTell() {
        build("unaware");
        Run run = refused("confined record -F 1000 -- ./unaware 100000");
        assertThat(Sandbox.samplesWritten(run)).isGreaterThan(50);
        assertThat(run.out()).isEqualTo("failed 0, cut 0, garbled 0, signals lost 0, added 0\n");
    }

    @Test
    void rarerCallsAreMendedToo() {
        build("rarer_calls");
        assertThat(refused("confined record -F 1000 -- ./rarer_calls 200").out())
                .isEqualTo("done\n");
    }

    @Test
    void followsAProcessWhoseFirstThreadHasEnded() {
        build("leaderless");
        refused("confined record -- ./leaderless").succeeded();
        List<String> samples = sandbox.sh("pugmark script -G -F period,ip,sym"
                        + " | awk '{ n[$NF] += $1 } END { for (f in n) printf \"%s,%d\\n\", f, n[f] / 1e6 }'")
                .lines();
        assertThat(numberAfter("before_exec,", samples)).isBetween(200L, 500L);
        assertThat(numberAfter("after_exec,", samples)).isBetween(100L, 300L);
    }

    @Test
    void jobControlWorksAndNothingStaysStoppedWhenPugmarkIsKilled() {
        Run run = refused("""
                "${confine[@]}" "$@" record -F 1000 -- sh -c 'echo $$ >pid; while :; do :; done' & recorder=$!
                until [ -s pid ]; do sleep 0.1; done; p=$(cat pid)
                state() { for i in $(seq 100); do grep -q "^State:.$1" /proc/$p/status && echo $1 && break; sleep 0.05; done; }
                for round in 1 2 3; do sleep 0.1; kill -STOP $p; state T; sleep 0.1; state T; kill -CONT $p; state R; done
                kill -KILL $recorder; wait; state R; grep TracerPid /proc/$p/status; kill $p""");
        assertThat(run.out()).isEqualTo("T\nT\nR\n".repeat(3) + "R\nTracerPid:\t0\n");
    }

    @Test
    void attachesAndLeavesADebuggedProcessAlone() {
        Prerequisites.require(Permissions.setting("yama/ptrace_scope", 0) == 0, "Yama forbids attaching");
        build("debugged");
        Run run = refused("""
                "${confine[@]}" sh -c 'until [ -e go ]; do sleep 0.1; done; sleep 0.3; ./debugged; seq 9999999 >/dev/null' &
                confined record -g -p $! -- sh -c 'touch go; exec sleep 60'""");
        assertThat(Sandbox.samplesWritten(run)).isPositive();
        assertThat(run.err()).contains("the timer left 1 process alone: being debugged");
        assertThat(run.out()).isEqualTo("its debugger saw only its end\n");
    }

    @Test
    void javaGetsItsFrames() {
        Path java = Path.of(System.getProperty("java.home"), "bin/java");
        Path source = SOURCES.resolveSibling("waits/Waits.java");
        Run.in(folder, java.resolveSibling("javac"), "-d", ".", source).succeeded();
        assertThat(refused("confined profile -- " + java + " Waits").succeeded().out())
                .containsPattern("lock +java .* < Waits.on_lock")
                .contains("by timer");
        assertThat(sandbox.sh("pugmark export --format folded").out()).contains(";Waits.main(");
    }

    @Test
    void aNamedEventIsNeverReplaced() {
        Run run = refused("confined record -e cpu-clock -- touch ran");
        assertThat(run.status()).isNotZero();
        assertThat(run.err()).contains("cannot open cpu-clock", "seccomp").hasLineCount(1);
        assertThat(folder.resolve("ran")).doesNotExist();
    }

    @Test
    void saysWhenPtraceIsRefusedToo() {
        Run run = sandbox.sh("./refuse -ptrace \"$@\" profile -- touch ran");
        assertThat(run.status()).isNotZero();
        assertThat(run.err())
                .contains("perf_event_open", "ptrace is refused too")
                .hasLineCount(1);
        assertThat(folder.resolve("ran")).doesNotExist();
        assertThat(sandbox.sh("./refuse -ptrace \"$@\" doctor").out())
                .containsPattern("Sampling without -e +no .*ptrace is refused too");
        assertThat(refused("confined doctor").out()).containsPattern("Sampling without -e +yes +by timer");
    }

    @Test
    void statGivesTimesFaultsAndSwitches() {
        Run run = refused("confined stat -- sh -c 'dd if=/dev/zero of=/dev/null bs=1M count=1 status=none;"
                        + " for i in 1 2 3 4 5; do sleep 0.01; done'")
                .succeeded();
        assertThat(run.err())
                .containsPattern("[1-9][\\d.]* +msec +task-clock")
                .containsPattern("\\d\\d +context-switches")
                .containsPattern("\\d{3} +page-faults")
                .contains("<not supported>", "only times, faults and switches are counted");
    }

    /** In the script, {@code confined} runs Pugmark under the filter. */
    private Run refused(String script) {
        String drop = Permissions.current().privileged()
                ? Prerequisites.tool("setpriv") + " --bounding-set=-all --inh-caps=-all"
                : "";
        return sandbox.sh("confine=(" + drop
                + " ./refuse); confined() { \"${confine[@]}\" \"${command[@]}\" \"$@\"; }\n" + script);
    }

    private void build(String name) {
        Run.in(folder, Prerequisites.tool("gcc"), "-O2", "-pthread", "-o", name, SOURCES.resolve(name + ".c"))
                .succeeded();
    }

    private static long numberAfter(String start, List<String> lines) {
        return lines.stream()
                .filter(line -> line.startsWith(start))
                .mapToLong(line -> Long.parseLong(line.substring(start.length())))
                .sum();
    }
}
