package dev.pugmark.e2e.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.e2e.flow.PlantedStacks;
import dev.pugmark.machine.image.SymbolOptions;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The calls of the corpus's {@code mixed}, which sleeps and is preempted, and has no switch records. */
class MixedCallsTest {
    @TempDir
    static Path folder;

    private static Path vmlinux;
    private static List<Object> flags;

    @BeforeAll
    static void unpack() {
        vmlinux = Kernels.unpack("vmlinux", folder);
        flags = List.of(
                "-i",
                Kernels.corpus("mixed/perf.data"),
                "--symfs",
                Kernels.corpus("mixed"),
                "--vmlinux",
                vmlinux,
                "--kcore",
                Kernels.unpack("mixed/kcore", folder));
    }

    private static Run run(String command, Object... more) {
        return Pugmark.run(Kernels.with(List.of(Kernels.with(List.of(command), flags.toArray())), more))
                .succeeded();
    }

    @Test
    void eachFunctionHasAsManyCallsAsEntries() throws IOException {
        SymbolOptions.Builder symbols = new SymbolOptions.Builder();
        symbols.symfs = Kernels.corpus("mixed");
        symbols.vmlinux = vmlinux;
        symbols.kcore = (Path) flags.getLast();
        long[] truth = Files.readAllLines(Kernels.unpack("mixed/truth", folder)).stream()
                .mapToLong(line -> Long.parseUnsignedLong(line, 16))
                .map(address -> address < 0 ? address - 0x11000000 : address)
                .toArray();

        PlantedStacks calls = new PlantedStacks(
                Input.of(Kernels.corpus("mixed/perf.data")),
                AnalysisOptions.defaults().with(symbols.build()));

        calls.assertStacks(0);
        assertThat(calls.miscounted(truth, PlantedStacks.functionsOf(vmlinux, Kernels.corpus("mixed/program"))))
                .isEmpty();
        assertThat(calls.instructions).containsOnlyKeys(1, 0, -2, -3).containsEntry(1, 1_614_338L);
    }

    @Test
    void theTableHasSleepsSwitchesAndThunksOnce() {
        Run run = run("sql", "--format", "csv", """
                select count(*) filter (function = 'workload' and is_complete),
                       count(*) filter (function = 'do_nanosleep' and is_complete and is_inferred),
                       min(off_cpu_duration) filter (function = 'do_nanosleep') // 100000,
                       count(*) filter (function = '__switch_to_asm'),
                       count(*) filter (via = '__x86_indirect_thunk_rax'),
                       count(*) filter (function like '%\\_thunk%' escape '\\' or function like '\\_\\_ia32%' escape '\\'),
                       count(*) filter (function in ('do_idle', 'rcu_gp_fqs_loop') and tid = 1)
                from calls""");

        assertThat(run.lines().getLast()).isEqualTo("1,3,10,46,1873,0,0");
        assertThat(run.err()).contains("after 46 task switches with no record");
    }

    @Test
    void aReportChargesTheProgramWithItsOwnInstructions() {
        assertThat(run("report", "--stdio", "--children", "-g", "none").out())
                .containsPattern("92.17% +0.00% +program +program +\\[.] trace_begin");
        assertThat(run("flow", "--tid", 1, "--format", "count").out()).isEqualTo("1614338\n");
        assertThat(run("flow", "--tid", -2, "--format", "calls").out())
                .contains("[task 2?]")
                .doesNotContain("program");
    }

    @Test
    void aSlowCallNamesItsFaultsAndInterrupts() {
        assertThat(run("flow", "--function", "do_syscall_64", "--format", "durations", "--slowest", 300)
                        .out())
                .contains(
                        "[page fault] in copy_user_enhanced_fast_string",
                        "[interrupt] in ",
                        "[off the CPU] in do_nanosleep");
    }
}
