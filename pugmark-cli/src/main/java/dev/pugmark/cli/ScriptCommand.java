package dev.pugmark.cli;

import dev.pugmark.base.bytes.Failures;
import dev.pugmark.export.text.script.FieldChoice;
import dev.pugmark.export.text.script.Script;
import dev.pugmark.export.text.script.ScriptOptions;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.recording.perfdata.Input;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Prints every sample, in the layout of perf script.")
final class ScriptCommand implements Action {
    @Mixin
    private final InputOption recording = new InputOption();

    @Option(
            names = {"-F", "--fields"},
            paramLabel = "LIST",
            description = {
                "The fields to print, or +field and -field to change the default. TYPE: before the list limits it to hw, sw, trace or raw events.",
                "comm pid tid cpu misc time period event trace addr data_src weight ins_lat retire_lat ip sym symoff dso dsoff srcline unwind iregs uregs brstack brstacksym phys_addr data_page_size code_page_size",
                "For hardware traces: flags callindent insnlen insn disasm ipc"
            })
    private List<String> fields = new ArrayList<>();

    @Option(names = "--ns", description = "Print times in nanoseconds.")
    private boolean nanoseconds;

    @Option(
            names = {"-G", "--hide-call-graph"},
            description = "Print no stacks.")
    private boolean hideCallGraph;

    @Option(names = "--max-stack", paramLabel = "N", description = "Print at most N frames of a stack.")
    private int maxStack = Integer.MAX_VALUE;

    @Mixin
    private final ScriptTraceFlags trace = new ScriptTraceFlags();

    @Mixin
    private final SideRecordFlags side = new SideRecordFlags();

    @Mixin
    private final HeaderFlags header = new HeaderFlags();

    @Mixin
    private final AnalysisFlags analysis = new AnalysisFlags();

    @Override
    public int run(Console console) {
        Failures.refuseIf(maxStack < 0, "--max-stack takes a number of frames, not " + maxStack);
        FieldChoice choice = new FieldChoice(trace.fieldsBefore(fields));
        Input input = recording.input(console);
        AnalysisOptions options = ScriptTraceFlags.withCallDepth(analysis.options(input, trace.itrace()), choice);
        try (OpenRecording data = new OpenRecording(input, options)) {
            if (header.printInsteadOfSamples(data.data(), console)) {
                return 0;
            }
            ScriptOptions script = new ScriptOptions(
                    choice, nanoseconds || trace.isChosen(), options.inline(), hideCallGraph, maxStack, side.types());
            analysis.remarkOn(
                    Progress.during(
                            console, data, !console.outIsTerminal(), () -> Script.print(data, script, console.out())),
                    console);
        }
        return 0;
    }
}
