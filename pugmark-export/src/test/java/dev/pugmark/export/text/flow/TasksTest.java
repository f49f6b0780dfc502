package dev.pugmark.export.text.flow;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.TracedCalls;
import dev.pugmark.recording.perfdata.Bare;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.PtPackets;
import dev.pugmark.testkit.Run;
import dev.pugmark.trace.calls.Call;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Paths through the kernel of {@code tasks.s}. Its two tasks wait in the same calls, and the later one goes on first. */
class TasksTest {
    private static final int CALL_SIZE = 5;

    @TempDir
    Path folder;

    private final Map<String, Long> functions = new HashMap<>();

    @BeforeEach
    void assemble() {
        Prerequisites.require(System.getProperty("os.arch").equals("amd64"), "the assembler must be for x86-64");
        Run.in(
                        folder,
                        Prerequisites.tool("gcc"),
                        "-nostdlib",
                        "-static",
                        "-Wl,--build-id=none,-e,left,-Ttext=0xffffffff81000000",
                        Prerequisites.root().resolve("pugmark-export/src/test/resources/flow/tasks.s"),
                        "-o",
                        "kernel")
                .succeeded();
        for (String line : Run.in(folder, Prerequisites.tool("nm"), "kernel").lines()) {
            functions.put(line.substring(19), Long.parseUnsignedLong(line.substring(0, 16), 16));
        }
    }

    @Test
    void aReturnInSightTellsThemApart() throws IOException {
        Run run = calls(1);

        assertThat(run.out()).containsPattern("\\[task 2\\?] -2 +leaf  1 instruction\n");
        assertThat(run.out()).doesNotContain("unknown", "another task");
        assertThat(run.err()).contains("after 4 task switches with no record").doesNotContain("more than one");
    }

    @Test
    void aReturnOutOfSightGivesEachItsCallersBack() throws IOException {
        Run run = calls(7000);

        assertThat(run.out())
                .contains("right {  [? from another task's stack]", "left {  [? from another task's stack]")
                .doesNotContain("callers unknown");
        assertThat(run.err()).contains("1 fitted more than one");

        // The first task, which no inferred id marks, is given the other's call of leaf.
        List<Call> leaves = new ArrayList<>();
        Input input = Input.of(folder.resolve("trace"), Bare.PtPackets.of(null));
        try (OpenRecording recording = new OpenRecording(input, Flows.withCode(folder.resolve("kernel")))) {
            new TracedCalls(recording).read(call -> leaves.add(call.copy()));
        }
        assertThat(leaves)
                .filteredOn(call -> call.function.address() == at("leaf"))
                .singleElement()
                .matches(call -> call.task.tid() == -1 && call.isInferred());
    }

    @Test
    void aCallThroughAThunkIsOneOfItsTarget() throws IOException {
        long hardened = at("hardened");
        PtPackets packets =
                new PtPackets().sync(hardened).tip(hardened + CALL_SIZE).tip(at("leaf"));

        assertThat(calls(packets.tip(hardened + 2 * CALL_SIZE).tip(at("leaf")).disable(0))
                        .out())
                .matches("""
                hardened \\{  \\[call not traced]
                  leaf  1 instruction  \\[via __SCT__hook]
                  leaf  1 instruction  \\[via kernel\\+0x\\w+]
                } hardened  8 instructions
                leaf  1 instruction  \\[jumped to]  \\[via __x86_indirect_its_thunk_rax]
                """);
    }

    private Run calls(int spins) throws IOException {
        PtPackets packets = new PtPackets().sync(at("left"));
        packets.tip(at("ret_from_fork")).tip(at("right"));
        packets.tip(at("ret_from_fork")).tip(at("do_idle"));
        for (String task : List.of("right", "left")) {
            packets.tip(at("__schedule") + CALL_SIZE).tip(at("wait") + CALL_SIZE);
            for (int i = 0; i < spins; i++) {
                packets.tnt("TTTTTT");
            }
            packets.tnt("N").tip(at(task) + CALL_SIZE);
            if (task.equals("right")) {
                packets.tip(at("right") + 2 * CALL_SIZE);
            }
        }
        return calls(packets.stopAt(at("__schedule")));
    }

    private Run calls(PtPackets packets) throws IOException {
        Path trace = Files.write(folder.resolve("trace"), packets.toBytes());
        return Flows.print(
                        Input.of(trace, Bare.PtPackets.of(null)),
                        Flows.withCode(folder.resolve("kernel")),
                        "calls",
                        _ -> {})
                .succeeded();
    }

    private long at(String function) {
        return requireNonNull(functions.get(function));
    }
}
