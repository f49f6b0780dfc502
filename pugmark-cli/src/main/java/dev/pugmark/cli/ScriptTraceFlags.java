package dev.pugmark.cli;

import dev.pugmark.base.bytes.Failures;
import dev.pugmark.export.text.script.Field;
import dev.pugmark.export.text.script.FieldChoice;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.trace.samples.Itrace;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags of {@code script} that stand for a choice of {@code --itrace} and of fields. */
final class ScriptTraceFlags {
    @Option(names = "--call-trace", description = "For a trace, print the calls, indented.")
    private boolean calls;

    @Option(names = "--call-ret-trace", description = "For a trace, print the calls and returns, indented.")
    private boolean callsAndReturns;

    @Option(
            names = "--insn-trace",
            arity = "0..1",
            paramLabel = "raw|disasm",
            description = "For a trace, print every instruction, as bytes or disassembled.")
    private @Nullable String instructions;

    @Option(names = "--xed", description = "With --insn-trace, disassemble.")
    private boolean disassembles;

    boolean isChosen() {
        return calls || callsAndReturns || instructions != null;
    }

    Itrace itrace() {
        return instructions != null ? Itrace.parse("i1ie") : callsAndReturns ? Itrace.parse("crewp") : Itrace.CALLS;
    }

    /** The arguments of {@code -F} that these flags imply, then those that were given. */
    List<String> fieldsBefore(List<String> given) {
        List<String> fields = new ArrayList<>();
        if (instructions != null) {
            Failures.refuseIf(
                    !Set.of("", "raw", "disasm").contains(instructions),
                    "--insn-trace takes raw or disasm, not " + instructions);
            fields.add(
                    disassembles || instructions.equals("disasm") ? "+disasm,-event,-period" : "+insn,-event,-period");
        } else if (isChosen()) {
            fields.add("-ip,-addr,-event,-period,+callindent" + (callsAndReturns ? ",+flags" : ""));
        }
        fields.addAll(given);
        return fields;
    }

    /** Stacks are rebuilt only for a field that shows them. */
    static AnalysisOptions withCallDepth(AnalysisOptions options, FieldChoice fields) {
        boolean isNeeded =
                fields.names(Field.CALLINDENT) && !options.itrace().choices().isEmpty();
        return isNeeded ? options.with(options.itrace().with(Itrace.Choice.CALL_DEPTH, true)) : options;
    }
}
