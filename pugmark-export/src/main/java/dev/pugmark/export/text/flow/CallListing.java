package dev.pugmark.export.text.flow;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.pugmark.base.text.Printable;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.state.Task;
import dev.pugmark.stack.frame.Frame;
import dev.pugmark.trace.calls.CallFrame;
import dev.pugmark.trace.calls.CallStack;
import dev.pugmark.trace.calls.CallStacks;
import dev.pugmark.trace.calls.FrameChange;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Step;
import java.io.OutputStream;
import java.util.IdentityHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Prints the calls and returns of a flow as an indented tree. A call that makes no other takes one line. */
public final class CallListing implements CallStack.Observer {
    private static final int MAX_INDENT = 64;

    private final boolean hasTimes;
    private final boolean showsAll;
    private final CallStacks stacks;
    private final LineStart start;
    private final OutputStream out;
    private final TextBuffer text = new TextBuffer();
    private final IdentityHashMap<Object, byte[]> names = new IdentityHashMap<>();
    private boolean isEmpty = true;

    /** The stack whose newest frame has a line that is begun, but not ended. */
    private @Nullable CallStack unfinished;

    private FrameChange unfinishedEntry = FrameChange.PLAIN;

    /** With a {@code function}, only its calls are printed. */
    public CallListing(boolean hasTimes, @Nullable Predicate<Location> function, OutputStream out) {
        this.hasTimes = hasTimes;
        this.showsAll = function == null;
        this.stacks = new CallStacks(this, function == null ? _ -> false : function);
        this.start = new LineStart(hasTimes);
        this.out = out;
    }

    /** Takes in a step that the flow leaves out. */
    public void skip(Step step) {
        stacks.skip(step);
    }

    /** Whether no call has been printed. */
    public boolean isEmpty() {
        return isEmpty;
    }

    public void print(Flow flow) {
        for (Step step; (step = flow.next()) != null; ) {
            CallStack stack = stacks.of(step);
            stack.showAll(step);
            if (step.mark == Mark.GAP && (showsAll || isShown(stack))) {
                beginLine(stack, step.time, step.task, 1)
                        .put(requireNonNull(LineStart.describe(step)))
                        .put('\n');
            }
        }
        stacks.finish();
        text.flushTo(out);
    }

    @Override
    public void entered(CallStack stack, FrameChange how) {
        if (isShown(stack)) {
            beginLine(stack, stack.time(), stack.task(), 0).put(nameOf(stack.top().function));
            isEmpty = false;
            unfinished = stack;
            unfinishedEntry = how;
        }
    }

    @Override
    public void leaving(CallStack stack, FrameChange how) {
        if (!isShown(stack)) {
            return;
        }
        CallFrame frame = stack.top();
        boolean isLeaf = unfinished == stack;
        if (isLeaf) {
            unfinished = null;
        } else {
            beginLine(stack, stack.time(), stack.task(), 0).put("} ").put(nameOf(frame.function));
        }
        long count = stack.shownInstructions();
        text.put("  ").decimal(count, 0).put(count == 1 ? " instruction" : " instructions");
        if (frame.startTime != 0) {
            text.put(", ").decimal(stack.shownTime(), 0).put(hasTimes ? " ns" : " ticks");
        }
        text.put(isLeaf ? inBrackets(unfinishedEntry.atEntry()) : "")
                .put(inBrackets(how.atExit()))
                .put('\n');
    }

    private boolean isShown(CallStack stack) {
        return showsAll || stack.wantedDepth() < stack.depth();
    }

    private TextBuffer beginLine(CallStack stack, long time, Task task, int extraIndent) {
        if (unfinished != null) {
            unfinished = null;
            text.put(" {").put(inBrackets(unfinishedEntry.atEntry())).put('\n');
        }
        text.flushIfLarge(out);
        int level = Math.max(0, stack.depth() - 1 - (showsAll ? 0 : stack.wantedDepth()) + extraIndent);
        text.put(start.of(time, stack.cpu(), task)).repeat(' ', 2 * Math.min(level, MAX_INDENT));
        return level > MAX_INDENT ? text.put('<').decimal(level, 0).put("> ") : text;
    }

    private byte[] nameOf(Location function) {
        Symbol symbol = function.symbol();
        Object key = symbol == null ? function : symbol;
        byte[] name = names.get(key);
        if (name == null) {
            name = Printable.of(
                            symbol != null
                                    ? symbol.name()
                                    : function.functionStart() != -1
                                            ? Frame.hostAt(function).nameOrStart()
                                            : function.image().shortName() + "+0x"
                                                    + Long.toHexString(function.offset()))
                    .getBytes(UTF_8);
            names.put(key, name);
        }
        return name;
    }

    private static String inBrackets(String note) {
        return note.isEmpty() ? "" : "  [" + note + "]";
    }
}
