package dev.pugmark.export.text.flow;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.recording.perfdata.Bare;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.PtPackets;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Paths through {@code calls.s}. */
class CallsTest {
    @TempDir
    Path folder;

    private final Map<String, Long> labels = new HashMap<>();

    @BeforeEach
    void assemble() {
        Prerequisites.require(System.getProperty("os.arch").equals("amd64"), "the assembler must be for x86-64");
        Run.in(
                        folder,
                        Prerequisites.tool("gcc"),
                        "-g",
                        "-nostdlib",
                        "-static",
                        Prerequisites.root().resolve("pugmark-export/src/test/resources/flow/calls.s"),
                        "-o",
                        "program")
                .succeeded();
        for (String line : Run.in(folder, Prerequisites.tool("nm"), "program").lines()) {
            labels.put(line.substring(19), Long.parseLong(line.substring(0, 16), 16));
        }
        // A label would count as a function of its own.
        Run.in(
                        folder,
                        Prerequisites.tool("strip"),
                        "-w",
                        "-N",
                        "resume",
                        "-N",
                        "after_*",
                        "-N",
                        "last",
                        "-N",
                        "leaf_return",
                        "program")
                .succeeded();
    }

    @Test
    void theTreeFollowsLongjmpTailCallsAndRetpolines() throws IOException {
        assertThat(flow(wholeRun(), "calls", _ -> {}).out()).isEqualTo("""
                _start {  [call not traced]
                  outer {
                    inner  2 instructions  [? left without a return]
                  } outer  3 instructions  [? left without a return]
                  forward  1 instruction
                  leaf  2 instructions  [jumped to]
                  dispatch {
                    leaf  2 instructions  [via thunk]
                  } dispatch  7 instructions
                } _start  17 instructions  [return not traced]
                """);
    }

    @Test
    void aTailCallAfterAnAllocaStartsNoCoroutine() throws IOException {
        PtPackets packets = new PtPackets()
                .sync(labels.get("owner"))
                .tip(labels.get("leaf"))
                .disable(0);

        assertThat(flow(packets, "calls", _ -> {}).out())
                .contains("  leaf  2 instructions  [jumped to]")
                .doesNotContain("coroutine");
    }

    @Test
    void aFunctionIsEachOfItsCallsWithWhatTheyCallOrJumpTo() throws IOException {
        assertThat(flow(wholeRun(), "count", report -> report.function = "leaf").out())
                .isEqualTo("4\n");
        assertThat(flow(wholeRun(), "count", report -> report.function = "forward")
                        .out())
                .isEqualTo("3\n");
        assertThat(flow(wholeRun(), "calls", report -> report.function = "outer")
                        .lines())
                .hasSize(3)
                .first()
                .isEqualTo("outer {");
    }

    @Test
    void anInterruptNestsInTheFunctionThatItStops() throws IOException {
        PtPackets packets = new PtPackets()
                .sync(at("dispatch"))
                .tip(at("leaf"))
                .fup(at("leaf_return"))
                .tip(at("handler"))
                .tip(at("leaf_return"))
                .tip(at("after_thunk"))
                .tip(at("after_dispatch"))
                .stopAt(at("last"));
        assertThat(flow(packets, "calls", _ -> {}).out()).contains("""
                  leaf {  [via thunk]
                    handler  2 instructions  [interrupt]
                  } leaf  4 instructions
                } dispatch  9 instructions
                _start  1 instruction  [call not traced]  [return not traced]
                """);
    }

    @Test
    void afterAGapTheCallersAreMarkedUnknown() throws IOException {
        PtPackets packets = new PtPackets()
                .sync(at("_start"))
                .tip(at("inner"))
                .overflow()
                .fup(at("leaf"))
                .stopAt(at("leaf_return"));
        assertThat(flow(packets, "calls", _ -> {}).out())
                .contains("[gap: overflow]", "[? end unknown]", "\nleaf  1 instruction  [? callers unknown]");
    }

    @Test
    void textHasSymbolsDisassemblyAndSourceLines() throws IOException {
        assertThat(flow(wholeRun(), "text", report -> report.showsSource = true).out())
                .containsPattern("# \\S*calls.s:12\n +[0-9a-f]+ _start\\+0x0 +call 0x[0-9a-f]+ <outer>\n");
    }

    private PtPackets wholeRun() {
        return new PtPackets()
                .sync(at("_start"))
                .tip(at("resume"))
                .tip(at("resume") + 5)
                .tip(at("leaf"))
                .tip(at("after_thunk"))
                .tip(at("after_dispatch"))
                .stopAt(at("last"));
    }

    private long at(String label) {
        return requireNonNull(labels.get(label));
    }

    private Run flow(PtPackets packets, String format, Consumer<FlowReport> choice) throws IOException {
        Path trace = Files.write(folder.resolve("trace"), packets.toBytes());
        return Flows.print(
                        Input.of(trace, Bare.PtPackets.of(null)),
                        Flows.withCode(folder.resolve("program")),
                        format,
                        choice)
                .succeeded();
    }
}
