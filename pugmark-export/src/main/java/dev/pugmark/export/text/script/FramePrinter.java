package dev.pugmark.export.text.script;

import dev.pugmark.analysis.profile.SourceText;
import dev.pugmark.base.text.Execution;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.binary.dwarf.SourcePosition;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Location;
import dev.pugmark.stack.frame.Frame;
import dev.pugmark.stack.frame.Stack;
import dev.pugmark.stack.unwind.StackEnd;
import dev.pugmark.stack.unwind.UnwindMethod;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The text of code addresses. That of a stack's frame is made once for each location, and then only copied. */
final class FramePrinter {
    /** A frame's lines: one for each inlined function, and one for the real one. */
    private static final class Lines {
        final boolean pastLocation;
        final UnwindMethod method;
        /** What follows the address on each line. */
        final byte[][] tails;

        long address;
        byte[] whole = {};

        Lines(boolean pastLocation, UnwindMethod method, byte[][] tails) {
            this.pastLocation = pastLocation;
            this.method = method;
            this.tails = tails;
        }
    }

    private final Set<Field> fields;
    private final boolean inline;
    private final boolean showsMethod;
    private final TextBuffer scratch = new TextBuffer();
    private @Nullable Lines[] inStacks = new Lines[1024];
    private byte[] @Nullable [] alone = new byte[1024][];

    FramePrinter(Set<Field> fields, boolean inline) {
        this.fields = fields;
        this.inline = inline;
        showsMethod = fields.contains(Field.UNWIND);
    }

    void printStack(Stack stack, int maxFrames, TextBuffer out) {
        for (int i = 0, count = Math.min(stack.size(), maxFrames); i < count; i++) {
            // perf prints the kernel's return addresses as they are, but those that it unwinds less one.
            boolean pastLocation = stack.isCall(i)
                    && (stack.method(i) == UnwindMethod.KERNEL || stack.method(i) == UnwindMethod.TRACE);
            long address = stack.isCall(i) && !pastLocation ? stack.address(i) - 1 : stack.address(i);
            out.put(linesOf(stack.location(i), address, pastLocation, stack.method(i)));
        }
        if (showsMethod) {
            StackEnd end = stack.end();
            out.put("\t# end: ").put(end == null ? "not recorded" : end.label()).put('\n');
        }
    }

    /** The sample's own address, on its line. As in perf, inlined functions are not expanded there. */
    void printAlone(long address, Location location, TextBuffer out) {
        if (location.id() >= alone.length) {
            alone = Arrays.copyOf(alone, location.id() * 2);
        }
        byte[] tail = alone[location.id()];
        if (tail == null) {
            scratch.clear();
            printNames(location, scratch);
            if (fields.contains(Field.SRCLINE)) {
                printSource(location, 0, scratch.put('\n'));
            }
            tail = scratch.toBytes();
            alone[location.id()] = tail;
        }
        out.hex(address, 16).put(tail);
    }

    /** The symbol and the image, as far as they are chosen, each after a space. */
    void printNames(Location location, TextBuffer out) {
        printSymbol(location, null, 0, out);
        printImage(location, 0, out);
    }

    private byte[] linesOf(Location location, long address, boolean pastLocation, UnwindMethod method) {
        if (location.id() >= inStacks.length) {
            inStacks = Arrays.copyOf(inStacks, location.id() * 2);
        }
        Lines lines = inStacks[location.id()];
        if (lines == null || lines.pastLocation != pastLocation || (showsMethod && lines.method != method)) {
            lines = new Lines(pastLocation, method, tails(location, pastLocation ? 1 : 0, method));
            inStacks[location.id()] = lines;
        }
        if (lines.address != address || lines.whole.length == 0) {
            scratch.clear();
            for (byte[] tail : lines.tails) {
                scratch.put('\t').hex(address, 16).put(tail);
            }
            lines.address = address;
            lines.whole = scratch.toBytes();
        }
        return lines.whole;
    }

    private byte[][] tails(Location location, int extraOffset, UnwindMethod method) {
        List<Frame.Code> frames = Frame.at(location, inline);
        byte[][] tails = new byte[frames.size()][];
        for (int depth = 0; depth < tails.length; depth++) {
            boolean isInlined = frames.get(depth).isInlined();
            scratch.clear();
            printSymbol(location, isInlined ? frames.get(depth).function() : null, extraOffset, scratch);
            if (!isInlined) {
                printImage(location, extraOffset, scratch);
                scratch.put(showsMethod ? " [" + method.label() + "]" : "");
                scratch.put(showsMethod && location.execution() == Execution.INTERPRETED ? " (interpreted)" : "");
                scratch.put(location.isConfirmed() ? "" : " (unconfirmed)");
            }
            if (fields.contains(Field.SRCLINE)) {
                printSource(location, depth, scratch.put('\n'));
            }
            tails[depth] = scratch.put(frames.get(depth).ranInlined() ? " (inlined)\n" : "\n")
                    .toBytes();
        }
        return tails;
    }

    private void printSymbol(Location location, @Nullable String inlinedName, int extraOffset, TextBuffer out) {
        if (!fields.contains(Field.SYM)) {
            return;
        }
        Symbol symbol = location.symbol();
        out.put(' ').name(inlinedName != null ? inlinedName : symbol != null ? symbol.name() : "[unknown]");
        if (symbol != null && fields.contains(Field.SYMOFF)) {
            out.put("+0x").hex(location.offsetInSymbol() + extraOffset, 0);
        }
    }

    private void printImage(Location location, int extraOffset, TextBuffer out) {
        if (fields.contains(Field.DSO) || fields.contains(Field.DSOFF)) {
            out.put(" (").name(location.image().path());
            if (fields.contains(Field.DSOFF) && location.image().kind() != Image.Kind.UNKNOWN) {
                out.put("+0x").hex(location.offset() + extraOffset, 0);
            }
            out.put(')');
        }
    }

    private static void printSource(Location location, int depth, TextBuffer out) {
        SourcePosition source = location.source(depth);
        out.put("  ").name(source == null ? SourceText.inImage(location) : SourceText.line(location, source));
    }
}
