package dev.pugmark.export.text.flow;

import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.binary.dwarf.SourcePosition;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Kernel;
import dev.pugmark.machine.image.Location;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Disassembler;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.Step;
import java.io.OutputStream;

/** Prints every instruction with its time, thread, address, symbol and disassembly, and the marks between them. */
public final class InstructionListing {
    private static final int SYMBOL_WIDTH = 32;

    /** A block's text, after the columns that change. {@code sources} are empty where no line is known or wanted. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Lines(byte[][] instructions, String[] sources) {}

    private final Disassembler disassembler;
    private final boolean showsSource;
    private final LineStart start;
    private final OutputStream out;
    private final TextBuffer text = new TextBuffer();
    private final TextBuffer scratch = new TextBuffer();
    private String source = "";

    public InstructionListing(Disassembler disassembler, boolean hasTimes, boolean showsSource, OutputStream out) {
        this.disassembler = disassembler;
        this.showsSource = showsSource;
        this.start = new LineStart(hasTimes);
        this.out = out;
    }

    public void print(Flow flow) {
        for (Step step; (step = flow.next()) != null; ) {
            if (step.mark == null) {
                printRun(step);
                continue;
            }
            String note = LineStart.describe(step);
            if (note != null) {
                text.put(start.of(step.time, step.stream.cpu(), step.task))
                        .put(note)
                        .put('\n')
                        .flushIfLarge(out);
            }
        }
        text.flushTo(out);
    }

    private void printRun(Step run) {
        for (int i = run.from; i < run.to; i++) {
            Block block = run.blocks[i];
            Lines lines = block.memo instanceof Lines known ? known : linesOf(block);
            for (int n = 0; n < block.count; n++) {
                if (showsSource && !lines.sources[n].equals(source)) {
                    source = lines.sources[n];
                    text.put("# ")
                            .name(source.isEmpty() ? "no source line" : source)
                            .put('\n');
                }
                long time = i == run.from && n < block.count - 1 && run.earlierTime != 0 ? run.earlierTime : run.time;
                text.put(start.of(time, run.stream.cpu(), run.task)).put(lines.instructions[n]);
            }
            text.flushIfLarge(out);
        }
    }

    private Lines linesOf(Block block) {
        Lines lines = new Lines(new byte[block.count][], new String[block.count]);
        long address = block.start;
        for (int i = 0; i < block.count; address += block.length(i++)) {
            Location location = block.code.locate(address);
            Symbol symbol = location.symbol();
            scratch.clear();
            int symbolStart = scratch.hex(address, 16).put(' ').length();
            if (symbol == null) {
                scratch.put("[unknown]");
            } else {
                scratch.name(symbol.name()).put("+0x").hex(location.offsetInSymbol(), 0);
            }
            scratch.repeat(' ', symbolStart + SYMBOL_WIDTH - scratch.length()).put("  ");
            scratch.name(disassembler.text(block, address, block.length(i)));
            Kernel kernel = location.image().owner().kernelOf(location.image());
            if (kernel != null && kernel.slide().offset() != 0) {
                scratch.put("  # vmlinux ").hex(address - kernel.slide().offset(), 16);
            }
            String assumption = location.image().assumptionAt(location.offset());
            if (assumption != null) {
                scratch.put("  # assumed: ").name(assumption);
            }
            lines.instructions[i] = scratch.put('\n').toBytes();
            SourcePosition position = showsSource ? location.source(0) : null;
            lines.sources[i] = position == null ? "" : position.file() + ":" + position.line();
        }
        block.memo = lines;
        return lines;
    }
}
