package dev.pugmark.e2e.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.e2e.flow.PlantedStacks;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.recording.perfdata.Bare;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import dev.pugmark.trace.flow.GivenImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The calls of {@code stacks.c} alone, as QEMU runs it for x86-64. */
class ProgramStacksTest {
    @TempDir
    Path folder;

    /** With the flags, the compiler adds retpolines and return thunks, as functions or in place. */
    @ParameterizedTest
    @ValueSource(strings = {"-O2", "-mindirect-branch=thunk -mfunction-return=thunk", "-mindirect-branch=thunk-inline"})
    void signalsLongjmpAndCoroutinesKeepTheirCallers(String flags) throws IOException {
        Prerequisites.require(System.getProperty("os.arch").equals("amd64"), "the compiler must be for x86-64");
        Path program = PlantedStacks.build("gcc", folder.resolve("program"), flags.split(" "));
        Path log = folder.resolve("log");
        ProcessBuilder qemu = new ProcessBuilder(
                Prerequisites.tool("qemu-x86_64"), "-d", "exec,nochain", "-D", log.toString(), program.toString());
        qemu.environment().putAll(Map.of("QEMU_SINGLESTEP", "1", "QEMU_ONE_INSN_PER_TB", "1"));
        Run.of(qemu).succeeded();
        Map<String, Long> symbols = Boot.symbols(program);
        LoggedRun run = new LoggedRun(log, symbols.get("trace_begin"), symbols.get("trace_end"));
        NavigableMap<Long, byte[]> memory = new TreeMap<>(Map.of(0x400000L, Files.readAllBytes(program)));
        run.findFaults(memory);
        Path trace =
                Files.write(folder.resolve("trace"), run.encode(memory, new LoggedRun.Style(false, 0, false, true)));

        PlantedStacks calls = new PlantedStacks(
                Input.of(trace, Bare.PtPackets.of(null)),
                AnalysisOptions.defaults().withCode(List.of(GivenImage.parse(program.toString()))));

        calls.assertStacks(17);
        assertThat(calls.miscounted(run.addresses(), PlantedStacks.functionsOf(program)))
                .isEmpty();
    }
}
