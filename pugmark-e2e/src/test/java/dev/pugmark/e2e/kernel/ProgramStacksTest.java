package dev.pugmark.e2e.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.e2e.flow.PlantedStacks;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.ParallelFlow;
import dev.pugmark.pass.TracedCalls;
import dev.pugmark.recording.perfdata.Bare;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import dev.pugmark.trace.calls.Call;
import dev.pugmark.trace.calls.FinishedCalls;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.GivenImage;
import dev.pugmark.trace.flow.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The calls of programs alone, as QEMU runs them for x86-64. */
class ProgramStacksTest {
    @TempDir
    Path folder;

    private Path program;
    private LoggedRun run;
    private byte[] packets;

    /** With the flags, the compiler adds retpolines and return thunks, as functions or in place. */
    @ParameterizedTest
    @CsvSource({
        "gcc, -mindirect-branch=thunk -mfunction-return=thunk, 17",
        "gcc, -mindirect-branch=thunk-inline, 17",
        "g++, '-O2 -Wl,--eh-frame-hdr,--wrap=__register_frame_info,--wrap=__deregister_frame_info', 4"
    })
    void everyWayToLeaveAStackKeepsTheCallers(String compiler, String flags, int marks) throws IOException {
        trace(compiler, flags);

        PlantedStacks calls = new PlantedStacks(input(packets), options());

        calls.assertStacks(marks);
        assertThat(calls.miscounted(run.addresses(), PlantedStacks.functionsOf(program)))
                .isEmpty();
    }

    @Test
    void whateverIsLostOfTheTraceCallsNestAndHoldEveryInstruction() throws IOException {
        trace("gcc", "-O2");
        Random random = new Random(22);
        for (int round = 0; round < 40; round++) {
            byte[] damaged = packets.clone();
            for (int i = 0; i < 3; i++) {
                damaged[32 + random.nextInt(damaged.length - 32)] ^= (byte) (1 << random.nextInt(8));
            }
            Map<Integer, Integer> depths = new HashMap<>();
            long[] instructions = {0};
            try (OpenRecording recording = new OpenRecording(input(damaged), options())) {
                new TracedCalls(recording).read(new FinishedCalls.Sink() {
                    @Override
                    public void began(Call call) {
                        assertThat(depths.merge(call.thread, 1, Integer::sum)).isEqualTo(call.depth + 1);
                    }

                    @Override
                    public void finished(Call call) {
                        assertThat(depths.merge(call.thread, -1, Integer::sum)).isEqualTo(call.depth);
                        instructions[0] += call.depth == 0 ? call.instructions : 0;
                    }
                });
                assertThat(depths.values()).allMatch(depth -> depth == 0);
                try (Flow flow = new ParallelFlow(recording.trace().open(Trace.Depth.FLOW), 1)) {
                    assertThat(instructions[0]).isEqualTo(flow.countInstructions());
                }
            }
        }
    }

    private void trace(String compiler, String flags) throws IOException {
        Prerequisites.require(System.getProperty("os.arch").equals("amd64"), "the compiler must be for x86-64");
        program = PlantedStacks.build(compiler, folder.resolve("program"), flags.split(" "));
        Path log = folder.resolve("log");
        ProcessBuilder qemu = new ProcessBuilder(
                Prerequisites.tool("qemu-x86_64"), "-d", "exec,nochain", "-D", log.toString(), program.toString());
        qemu.environment().putAll(Map.of("QEMU_SINGLESTEP", "1", "QEMU_ONE_INSN_PER_TB", "1"));
        Run.of(qemu).succeeded();
        Map<String, Long> symbols = Boot.symbols(program);
        run = new LoggedRun(log, symbols.get("trace_begin"), symbols.get("trace_end"));
        NavigableMap<Long, byte[]> memory = new TreeMap<>(Map.of(0x400000L, Files.readAllBytes(program)));
        run.findFaults(memory);
        packets = run.encode(memory, new LoggedRun.Style(false, 0, false, _ -> true));
    }

    private Input input(byte[] trace) throws IOException {
        return Input.of(Files.write(Files.createTempFile(folder, "trace", ""), trace), Bare.PtPackets.of(null));
    }

    private AnalysisOptions options() {
        return AnalysisOptions.defaults().withCode(List.of(GivenImage.parse(program.toString())));
    }
}
