package dev.pugmark.cli.live;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.api.Recording;
import dev.pugmark.api.Wait;
import dev.pugmark.linux.host.Permissions;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Planted waits, recorded without privileges. A busy machine hides some short waits from the recorder, so these check
 * that no time is misplaced or dropped; the benchmark measures how much is seen.
 */
class WaitsTest {
    private static final Path SOURCES = Prerequisites.root().resolve("pugmark-cli/src/test/resources/waits");
    private static final Map<String, String> TARGETS =
            Map.of("on_lock", "futex", "on_condition", "futex", "on_pipe", "pipe", "on_socket", "socket");

    @TempDir
    Path folder;

    private Sandbox sandbox;

    @BeforeEach
    void setUp() {
        sandbox = new Sandbox(folder);
    }

    @ParameterizedTest
    @ValueSource(strings = {"-fomit-frame-pointer", "-fno-omit-frame-pointer"})
    void eachWaitOfCHasItsTimeAndCallers(String flag) {
        Run run = profile("gcc -O2 -pthread " + flag + " " + SOURCES.resolve("waits.c") + " -o waits", "./waits");
        List<Wait> waits = assertPlanted(run, "main");
        assertThat(run.out())
                .containsPattern("(?m)^[\\d.]+ s elapsed: .* user, .* system, [\\d.]+ s waiting")
                .containsPattern("lock +waits +pthread_mutex_lock < on_lock < main")
                .containsPattern("child +waits +wait4 < on_child < main")
                .contains("8 threads only waited for work")
                .containsPattern("Taken for idle: .* of 8 threads in pthread_cond_wait < idle_worker")
                .containsOnlyOnce("idle_worker");

        long lifetime = truths(run).get("lifetime");
        int main = waits.getFirst().pid();
        long running = Long.parseLong(
                sh("pugmark sql --format csv \"select sum(duration) from switches where state = 'running' and tid = "
                                + main + "\"")
                        .lines()
                        .getLast());
        // The program's own clock misses its start and its exit.
        assertThat(running + sum(waits, wait -> wait.tid() == main))
                .isBetween(lifetime * 99 / 100, lifetime + 150_000_000);
        assertThat(sh("pugmark report --off-cpu -s syscall,waits_on --no-children -g none")
                        .out())
                .containsPattern("recvfrom +socket \\d+");
        assertThat(sh("pugmark export --format folded --wall").out())
                .containsPattern("main;innocent \\d{8,9}\n")
                .containsPattern("main;on_pipe;.* \\d{9}\n");
        assertThat(sh("pugmark export --format folded; pugmark script").out())
                .doesNotContain("[waiting", "[blocked", "off-cpu");
        assertThat(
                        sh("pugmark sql 'select waits_on, function from waits join stacks using (stack_id) join frames using (frame_id)'")
                                .out())
                .containsPattern("pipe \\d+ +on_pipe");
        assertThat(sandbox.sh("pugmark report --critical-path").err()).contains("has no wake-ups");
        for (String perf : Sandbox.bothPerfs()) {
            assertThat(sandbox.samples(perf, "tid"))
                    .hasSameSizeAs(sh("pugmark script -G -F tid").lines());
        }
    }

    @Test
    void eachWaitOfJavaHasItsTimeAndCallers() {
        Path bin = Path.of(System.getProperty("java.home"), "bin");
        Run run = profile(
                bin.resolve("javac") + " -d . " + SOURCES.resolve("Waits.java"), bin.resolve("java") + " Waits");
        assertPlanted(run, "Waits.main");
        assertThat(run.out())
                .containsPattern("lock +java .* < Waits.on_lock")
                .contains("only waited for work")
                .doesNotContain("getTask");
    }

    @Test
    void kernelTimeThatCannotBeSampledHasItsRow() {
        Prerequisites.require(Permissions.current().paranoid() == 2, "kernel.perf_event_paranoid is not 2");
        assertThat(profile("true", "dd if=/dev/urandom of=/dev/null bs=4M count=25")
                        .out())
                .containsPattern(
                        "(9\\d|100)\\.\\d+% +\\[kernel time, which was not sampled]|in a kernel that may not be sampled");
    }

    @Test
    void aProcessThatIsBlockedAllAlongHasItsTimeAndStack() {
        String out = sh("sleep 60 & p=$!; sleep 0.2; pugmark profile -p $p sleep 1; kill $p")
                .out();
        assertThat(out)
                .containsPattern("^([\\d.]+ s) elapsed: .*, \\1 waiting with no thread on a CPU")
                .containsPattern("timer +sleep +\\w*nanosleep");
        // The events were on before the command started, and until it had ended.
        assertThat(Long.parseLong(sh("pugmark sql --format csv 'select sum(duration) from waits'")
                        .lines()
                        .getLast()))
                .isGreaterThanOrEqualTo(1_000_000_000);
    }

    @Test
    void switchedFilesLeaveNoGapInAWait() {
        List<String> ends = sh("""
                pugmark record --off-cpu --switch-output=1s -o part sleep 1.8 && for f in part.*; do
                pugmark sql -i $f --format csv 'select min(start_time), max(end_time) from waits' | tail -1; done""").lines();
        assertThat(ends).hasSizeGreaterThan(1);
        assertThat(ends.get(1)).startsWith(ends.getFirst().split(",", -1)[1] + ",");
    }

    @Test
    void topShowsAWaitThatGoesOn() {
        assertThat(sh("pugmark top --off-cpu --stdio -d 0.5 sleep 3").out().split("nanosleep", -1))
                .hasSizeGreaterThan(2);
    }

    private List<Wait> assertPlanted(Run run, String caller) {
        List<Wait> waits;
        try (Recording recording = Recording.open(folder.resolve("perf.data"))) {
            waits = recording.waits().sorted(Comparator.comparingInt(Wait::pid)).toList();
        }
        int tid = waits.stream()
                .filter(wait -> has(wait, "on_pipe"))
                .findFirst()
                .orElseThrow()
                .tid();
        Map<String, Long> truths = truths(run);
        truths.keySet().removeAll(List.of("lifetime", "innocent"));
        assertThat(truths).hasSize(9);
        long slack = truths.values().stream().mapToLong(nanos -> nanos).sum() * 4 / 100;
        long unseen = sum(waits, wait -> wait.tid() == tid && wait.frames().isEmpty());
        truths.forEach((function, truth) -> {
            List<Wait> own = waits.stream()
                    .filter(wait -> wait.tid() == tid && has(wait, function))
                    .toList();
            assertThat(sum(own, _ -> true)).as(function).isBetween(truth - unseen - slack, truth + slack);
            assertThat(own)
                    .as(function)
                    .allMatch(wait -> has(wait, caller) || wait.whyIncomplete().isPresent());
            if (TARGETS.containsKey(function)) {
                assertThat(sum(own, wait -> wait.waitsOn().orElse("").startsWith(TARGETS.get(function))))
                        .as(function)
                        .isGreaterThan(truth / 2);
            }
        });
        return waits;
    }

    private Run profile(String build, String command) {
        Prerequisites.tool("gcc");
        String drop = Permissions.current().privileged()
                ? Prerequisites.tool("setpriv") + " --bounding-set=-all --inh-caps=-all"
                : "";
        return sh(build + " && " + drop + " \"$@\" profile -- " + command);
    }

    private Run sh(String script) {

        return sandbox.sh(script).succeeded();
    }

    private static Map<String, Long> truths(Run run) {
        Map<String, Long> truths = new HashMap<>();
        Pattern.compile("(?m)^(\\w+) (\\d+)$")
                .matcher(run.out())
                .results()
                .forEach(line -> truths.put(line.group(1), Long.parseLong(line.group(2))));
        return truths;
    }

    private static boolean has(Wait wait, String function) {
        return wait.frames().stream()
                .anyMatch(frame -> frame.function().orElse("").contains(function));
    }

    private static long sum(List<Wait> waits, Predicate<Wait> chosen) {
        return waits.stream()
                .filter(chosen)
                .mapToLong(wait -> wait.duration().toNanos())
                .sum();
    }
}
