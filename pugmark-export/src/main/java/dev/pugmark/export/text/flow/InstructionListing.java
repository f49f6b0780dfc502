package dev.pugmark.export.text.flow;

import dev.pugmark.base.text.Printable;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.binary.dwarf.SourcePosition;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Kernel;
import dev.pugmark.machine.image.Location;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Disassembler;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.GapLog;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.PacketNote;
import dev.pugmark.trace.flow.Step;
import dev.pugmark.trace.kernel.CodeOnDisk;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/** Prints every instruction with its time, thread, address, symbol and disassembly, and the marks between them. */
public final class InstructionListing {
    private static final int SYMBOL_WIDTH = 32;
    private static final int PLACE_WIDTH = 11;
    private static final int PACKET_WIDTH = 33;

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

    /** Null unless packets are shown. */
    private @Nullable CodeOnDisk disk;

    public InstructionListing(Disassembler disassembler, boolean hasTimes, boolean showsSource, OutputStream out) {
        this.disassembler = disassembler;
        this.showsSource = showsSource;
        this.start = new LineStart(hasTimes);
        this.out = out;
    }

    /** Adds a column for the packets, and marks the patched instructions. Null changes nothing. */
    InstructionListing withPackets(@Nullable CodeOnDisk codeOnDisk) {
        disk = codeOnDisk;
        return this;
    }

    public void print(Flow flow) {
        for (Step step; (step = flow.next()) != null; ) {
            if (step.mark == null) {
                printRun(step);
                continue;
            }
            // The instruction that a packet does not fit has no line of its own.
            String note = disk != null && step.mark == Mark.GAP
                    ? "[gap: " + Printable.of(GapLog.explain(step.gap(), disassembler)) + "]"
                    : LineStart.describe(step);
            printPackets(step, PacketNote.Place.BEFORE_BLOCK);
            if (note != null) {
                printColumn(step, null);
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
                if (disk != null) {
                    printPacketsOf(run, i == run.from && n == 0, i == run.from && n == block.count - 1);
                }
                long time = i == run.from && n < block.count - 1 && run.earlierTime != 0 ? run.earlierTime : run.time;
                text.put(start.of(time, run.stream.cpu(), run.task)).put(lines.instructions[n]);
            }
            text.flushIfLarge(out);
        }
    }

    /** For an instruction, which may be the first or the last of the run's first block. */
    private void printPacketsOf(Step run, boolean isFirst, boolean isLast) {
        if (isFirst) {
            printPackets(run, PacketNote.Place.BEFORE_BLOCK);
        }
        PacketNote used = null;
        if (isLast && !run.packets.isEmpty()) {
            printPackets(run, PacketNote.Place.BEFORE_LAST_INSTRUCTION);
            used = run.packets.getLast().place() == PacketNote.Place.AT_LAST_INSTRUCTION ? run.packets.getLast() : null;
        }
        printColumn(run, used);
    }

    /** On lines of their own. */
    private void printPackets(Step step, PacketNote.Place place) {
        for (PacketNote packet : step.packets) {
            if (packet.place() == place) {
                putPacket(step, packet).put('\n').flushIfLarge(out);
            }
        }
    }

    private void printColumn(Step step, @Nullable PacketNote packet) {
        if (disk != null) {
            int end = text.length() + PACKET_WIDTH;
            if (packet != null) {
                putPacket(step, packet);
            }
            text.repeat(' ', Math.max(1, end - text.length()));
        }
    }

    private TextBuffer putPacket(Step step, PacketNote packet) {
        int line = step.stream.lineOf(packet.offset());
        String place = line == 0 ? "0x" + Long.toHexString(packet.offset()) : "line " + line;
        return text.put(place)
                .repeat(' ', Math.max(1, PLACE_WIDTH - place.length()))
                .put(packet.text());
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
            String patch = disk == null ? null : disk.noteOn(block, i);
            if (patch != null) {
                scratch.put("  # ").name(patch);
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
