package dev.pugmark.export.text.flow;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.pugmark.base.text.Printable;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.state.Task;
import dev.pugmark.trace.calls.Away;
import dev.pugmark.trace.calls.CallFrame;
import dev.pugmark.trace.calls.CallStack;
import dev.pugmark.trace.calls.CallStacks;
import dev.pugmark.trace.calls.FrameChange;
import dev.pugmark.trace.calls.WantedFunction;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Step;
import java.io.OutputStream;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;

/** Prints the calls and returns of a flow as an indented tree. A call that makes no other takes one line. */
final class CallListing implements CallStack.Observer {
    private static final int MAX_INDENT = 64;

    /** How many levels are shown. */
    int levels = Integer.MAX_VALUE;
    /** Shorter calls are left out. */
    long shortest;

    private final boolean hasTimes;
    private final @Nullable ChosenCalls chosen;
    private final CallStack.Observer other;
    private final CallStacks stacks;
    private final LineStart start;
    private final OutputStream out;
    private final TextBuffer text = new TextBuffer();
    private final IdentityHashMap<Object, byte[]> names = new IdentityHashMap<>();

    private boolean isEmpty = true;
    private boolean hasPrinted;
    private boolean showsCycles;
    private boolean hasHeadings;
    private long lastNumber;

    /** The stack whose newest line is begun, but not ended, and what that line has to say of its frame's start. */
    private @Nullable CallStack unfinished;

    private FrameChange unfinishedEntry = FrameChange.PLAIN;
    private @Nullable Location unfinishedVia;

    /** With {@code chosen}, only those calls are printed. */
    CallListing(boolean hasTimes, @Nullable ChosenCalls chosen, OutputStream out) {
        this.hasTimes = hasTimes;
        this.chosen = chosen;
        this.other = chosen == null ? CallStacks.UNOBSERVED : chosen.observer();
        this.stacks = new CallStacks(this, chosen == null ? null : chosen.wanted());
        this.start = new LineStart(hasTimes);
        this.out = out;
    }

    /** Each chosen call gets a line with its number. */
    void addHeadings() {
        hasHeadings = true;
    }

    /** Takes in a step that the flow leaves out. */
    void skip(Step step) {
        stacks.skip(step);
    }

    /** Whether no call was chosen. */
    boolean isEmpty() {
        return isEmpty;
    }

    boolean hasPrinted() {
        return hasPrinted;
    }

    void print(Flow flow) {
        for (Step step; (step = flow.next()) != null; ) {
            // Intel PT's cycles are already in its times.
            showsCycles |= step.cycles != 0 && (step.time == 0 || step.level >= 0 || step.stream.traceId() >= 0);
            CallStack stack = stacks.show(step);
            if (step.mark == Mark.GAP && isShown(stack, 1)) {
                reveal(stack);
                beginLine(stack, stack.depth(), step.time, step.task)
                        .put(requireNonNull(LineStart.describe(step)))
                        .put('\n');
            }
        }
        stacks.finish();
        text.flushTo(out);
    }

    @Override
    public void entered(CallStack stack, FrameChange how) {
        other.entered(stack, how);
        isEmpty = isEmpty && !isChosen(stack);
        if (isShown(stack, 0)) {
            // A frame keeps how it began until its line is printed, which may have to wait for its duration.
            stack.top().label = how;
            if (shortest == 0) {
                open(stack, stack.depth() - 1);
            }
        }
    }

    @Override
    public void leaving(CallStack stack, FrameChange how) {
        other.leaving(stack, how);
        CallFrame frame = stack.depth() == 0 || !isShown(stack, 0) ? null : stack.top();
        if (frame == null) {
            return;
        } else if (frame.label != null) {
            boolean isLong = frame.startTime != 0 && stack.shownTime() >= shortest;
            if (!isLong && (chosen == null || levelOf(stack, stack.depth() - 1) > 0)) {
                return;
            }
            reveal(stack);
        }
        boolean isLeaf = unfinished == stack;
        if (isLeaf) {
            unfinished = null;
        } else {
            beginLine(stack, stack.depth() - 1, stack.time(), stack.task())
                    .put("} ")
                    .put(nameOf(frame.function));
        }
        long count = stack.shownInstructions();
        text.put("  ").decimal(count, 0).put(count == 1 ? " instruction" : " instructions");
        if (frame.startTime != 0) {
            putTime(", ", stack.shownTime());
        }
        if (showsCycles) {
            text.put(", ").decimal(stack.shownCycles(), 0).put(stack.shownCycles() == 1 ? " cycle" : " cycles");
        }
        if (isLeaf) {
            putEntry();
        }
        text.put(inBrackets(how.atExit())).put('\n');
    }

    @Override
    public void wasAway(CallStack stack, Away why, long duration, boolean isInferred) {
        other.wasAway(stack, why, duration, isInferred);
        if ((duration > 0 || why.isSwitch()) && duration >= shortest && isShown(stack, 1)) {
            reveal(stack);
            beginLine(stack, stack.depth(), stack.time(), stack.task())
                    .put(isInferred ? "[? " : "[")
                    .put(why.label())
                    .put(']');
            if (stack.time() != 0) {
                putTime("  ", duration);
            }
            text.put('\n');
        }
    }

    private boolean isChosen(CallStack stack) {
        return chosen == null || (stack.isInChosenCall() && chosen.has(stack.wantedNumber()));
    }

    /** Of the innermost frame, or of a line so many levels inside it. */
    private boolean isShown(CallStack stack, int inside) {
        return isChosen(stack) && levelOf(stack, stack.depth() - 1 + inside) < levels;
    }

    private int levelOf(CallStack stack, int index) {
        return Math.max(0, index - (chosen == null ? 0 : stack.wantedDepth()));
    }

    /** Prints the first lines that the open frames are still owed. */
    private void reveal(CallStack stack) {
        int index = stack.depth();
        while (index > (chosen == null ? 0 : stack.wantedDepth()) && stack.frame(index - 1).label != null) {
            index--;
        }
        for (; index < stack.depth(); index++) {
            open(stack, index);
        }
    }

    private void open(CallStack stack, int index) {
        CallFrame frame = stack.frame(index);
        if (hasHeadings && chosen != null && index == stack.wantedDepth() && stack.wantedNumber() != lastNumber) {
            lastNumber = stack.wantedNumber();
            endLine();
            text.put("# ").name(chosen.name).put(':').decimal(lastNumber, 0).put('\n');
        }
        beginLine(stack, index, stack.shownStart(index), stack.task()).put(nameOf(frame.function));
        hasPrinted = true;
        unfinished = stack;
        unfinishedEntry = (FrameChange) requireNonNull(frame.label);
        unfinishedVia = frame.via;
        frame.label = null;
    }

    private void endLine() {
        if (unfinished != null) {
            unfinished = null;
            text.put(" {");
            putEntry();
            text.put('\n');
        }
    }

    private void putEntry() {
        text.put(inBrackets(unfinishedEntry.atEntry()));
        if (unfinishedVia != null) {
            text.put("  [via ").put(nameOf(unfinishedVia)).put(']');
        }
    }

    private void putTime(String separator, long time) {
        text.put(separator).decimal(time, 0).put(hasTimes ? " ns" : " ticks");
    }

    private TextBuffer beginLine(CallStack stack, int index, long time, Task task) {
        endLine();
        text.flushIfLarge(out);
        int level = levelOf(stack, index);
        text.put(start.of(time, stack.cpu(), task));
        if (stack.coroutine() != 0) {
            text.put("(coroutine ").decimal(stack.coroutine(), 0).put(") ");
        }
        text.repeat(' ', 2 * Math.min(level, MAX_INDENT));
        return level > MAX_INDENT ? text.put('<').decimal(level, 0).put("> ") : text;
    }

    private byte[] nameOf(Location function) {
        Symbol symbol = function.symbol();
        Object key = symbol == null ? function : symbol;
        byte[] name = names.get(key);
        if (name == null) {
            name = Printable.of(symbol != null ? symbol.name() : WantedFunction.nameOfUnnamed(function))
                    .getBytes(UTF_8);
            names.put(key, name);
        }
        return name;
    }

    private static String inBrackets(String note) {
        return note.isEmpty() ? "" : "  [" + note + "]";
    }
}
