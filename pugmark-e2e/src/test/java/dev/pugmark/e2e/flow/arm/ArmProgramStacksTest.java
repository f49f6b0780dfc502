package dev.pugmark.e2e.flow.arm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.e2e.flow.PlantedStacks;
import dev.pugmark.machine.image.SymbolOptions;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.testkit.EtmRecordings;
import dev.pugmark.testkit.Recordings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The calls of {@code stacks.c}, as QEMU runs it for arm64. */
class ArmProgramStacksTest {
    private static final int DATA_FAULT = 12;
    private static final Pattern BRANCH = Pattern.compile("b|b\\..*|bl|br|blr|ret|[ct]bn?z|svc");

    @TempDir
    Path folder;

    @Test
    void signalsLongjmpAndCoroutinesKeepTheirCallers() throws IOException {
        Binary program = Binary.of(PlantedStacks.build("aarch64-linux-gnu-gcc", folder.resolve("program")));
        long[] log = LongStream.of(program.log())
                .dropWhile(address -> address != program.symbols().get("trace_begin"))
                .takeWhile(address -> address != program.symbols().get("trace_end"))
                .toArray();
        Ran.Who who = new Ran.Who(100, 0, 0, program);
        List<Ran> ran = new ArrayList<>();
        for (Ran step : Scheduler.process(who, log)) {
            if (step.callsOut()) {
                ran.add(new Ran(who, step.address(), step.address() + 4, Ran.CALL, false));
            } else if (step.resume() != step.address() + 4
                    && !BRANCH.matcher(step.mnemonic()).matches()) {
                // The log has the instruction that faulted, which did not run.
                ran.add(ran.removeLast().followedBy(DATA_FAULT, false));
            } else {
                ran.add(step);
            }
        }
        int configuration = EtmRecordings.CONTEXT_ID | EtmRecordings.CYCLES;
        EtmRecordings recording = new EtmRecordings(2, 1, configuration, 0, true);
        recording
                .records
                .exec(100, "program")
                .mmap(
                        Recordings.USER,
                        100,
                        Binary.USER_BASE,
                        1 << 20,
                        0,
                        program.file().toString());
        byte[] trace = new TraceUnit(configuration, false, true, new Random(1)).encode(ran, 0);
        Path file = recording.trace(0, EtmRecordings.RAW, trace).records.writeTo(folder.resolve("perf.data"));

        PlantedStacks calls =
                new PlantedStacks(Input.of(file), AnalysisOptions.defaults().with(SymbolOptions.under(Path.of("/"))));

        calls.assertStacks(17);
        long[] addresses = ran.stream().mapToLong(Ran::address).toArray();
        assertThat(calls.miscounted(addresses, PlantedStacks.functionsOf(program.file())))
                .isEmpty();
        assertThat(Pugmark.run("flow", "-i", file, "--symfs", "/", "--function", "p_contexts", "--slowest", 1)
                        .out())
                .containsPattern("} p_contexts  \\d+ instructions, [1-9]\\d+ cycles\n")
                .contains("[? on another stack]", "cycles  instructions  call");
    }
}
