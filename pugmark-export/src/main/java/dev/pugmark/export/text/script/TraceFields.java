package dev.pugmark.export.text.script;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Location;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Disassembler;
import dev.pugmark.trace.samples.BranchFlag;
import dev.pugmark.trace.samples.TraceSample;
import java.util.Set;

/** The fields that only a sample from a hardware trace has. */
final class TraceFields {

    private static final int FLAGS_WIDTH = 21;
    private static final int IMAGE_WIDTH = 50;

    private TraceFields() {}

    static void printError(TraceSample error, TextBuffer out) {
        out.put(" instruction trace error type 1");
        if (error.time != 0) {
            out.put(" time ").put(Numbers.seconds(error.time, true));
        }
        out.put(" cpu ")
                .decimal(error.cpu, 0)
                .put(" pid ")
                .decimal(error.task.pid(), 0)
                .put(" tid ")
                .decimal(error.task.tid(), 0);
        out.put(error.ip == 0 ? " ip " : " ip 0x")
                .hex(error.ip, 0)
                .put(' ')
                .name(requireNonNull(error.text))
                .put('\n');
    }

    static void printBeforeCode(ResolvedSample resolved, TraceSample sample, Set<Field> fields, TextBuffer out) {
        if (fields.contains(Field.FLAGS)) {
            int start = out.put("  ").length();
            out.put(sample.endsTrace ? "tr end  " : "")
                    .put(sample.flag.label())
                    .put(sample.isInTransaction ? " (x)" : "");
            out.repeat(' ', start + FLAGS_WIDTH - out.length()).put(' ');
        }
        if (sample.text != null) {
            out.put(' ').put(sample.text).put(' ');
        }
        if (fields.contains(Field.CALLINDENT) && sample.kind == TraceSample.Kind.BRANCH) {
            boolean namesTarget = sample.target != 0 && (sample.flag.isCall() || sample.flag == BranchFlag.BEGIN);
            Location location = namesTarget ? resolved.targetLocation() : resolved.location();
            Symbol symbol = location.symbol();
            int start = out.put('(').length();
            out.name(location.image().path())
                    .repeat(' ', start + IMAGE_WIDTH - out.length())
                    .put(")\t");
            out.repeat(' ', 4 * Math.min(sample.callDepth, 64));
            out.name(symbol != null ? symbol.name() : Long.toHexString(namesTarget ? sample.target : sample.ip));
        }
    }

    static void printAfterCode(TraceSample sample, Set<Field> fields, Disassembler disassembler, TextBuffer out) {
        Block block = sample.block;
        if (fields.contains(Field.INSNLEN)) {
            out.put(" ilen: ").decimal(sample.instruction().length, 0);
        }
        if (fields.contains(Field.INSN) && block != null) {
            out.put(" insn:");
            for (byte value : sample.instruction()) {
                out.put(' ').hex(value >> 4 & 0xf, 0).hex(value & 0xf, 0);
            }
        }
        if (fields.contains(Field.DISASM) && block != null) {
            out.put("\t\t").name(disassembler.text(block, sample.ip, sample.instruction().length));
        }
        if (fields.contains(Field.IPC) && sample.cycles > 0) {
            long hundredths = sample.instructions * 100 / sample.cycles;
            out.put(" \t IPC: ").decimal(hundredths / 100, 0).put('.').unsigned(hundredths % 100, 2, '0');
            out.put(" (")
                    .decimal(sample.instructions, 0)
                    .put('/')
                    .decimal(sample.cycles, 0)
                    .put(") ");
        }
    }
}
