package dev.pugmark.flow.calls;

import static java.util.Objects.requireNonNull;

import dev.pugmark.flow.Block;
import dev.pugmark.flow.Mark;
import dev.pugmark.flow.Owner;
import dev.pugmark.flow.Step;
import dev.pugmark.image.Location;
import dev.pugmark.isa.BranchKind;
import dev.pugmark.machine.Mapping;
import dev.pugmark.machine.Task;
import dev.pugmark.symbols.Symbol;
import java.util.Arrays;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One thread's calls. Frame 0 is the outermost function that is known. A branch is judged when the block that it led to
 * arrives, since only that tells a return from a longjmp, or a jump from a tail call.
 */
public final class CallStack {
    private static final int MAX_DEPTH = 1 << 14;
    /** How many frames are searched after a branch that fits none. */
    private static final int SEARCH_DEPTH = 1 << 10;

    /** The most that a retpoline's call skips. */
    private static final int RETPOLINE_SIZE = 32;

    private static final int RETPOLINE_INSTRUCTIONS = 4;

    /** Is told of each frame while it is the innermost. */
    public interface Observer {
        void entered(CallStack stack, FrameChange how);

        void leaving(CallStack stack, FrameChange how);
    }

    private enum Break {
        NONE,
        STOPPED,
        INTERRUPTED,
        GAP
    }

    private final Observer observer;
    private final Predicate<Location> wanted;
    private CallFrame[] frames = new CallFrame[16];
    private int depth;
    private int wantedDepth = Integer.MAX_VALUE;
    private long instructions;
    private long time;
    private Task task = Owner.NOBODY;
    private int program = -1;
    private boolean hasLostCallers;

    private @Nullable Block previous;
    private long previousTime;
    private @Nullable Symbol symbol;
    private Break pending = Break.NONE;
    private boolean isBranchJudged;
    private long interruptedAt;

    private int cpu;
    private boolean isHidden;
    private long instructionsWhenShown;
    private long timeWhenShown;

    CallStack(Observer observer, Predicate<Location> wanted) {
        this.observer = observer;
        this.wanted = wanted;
    }

    public int depth() {
        return depth;
    }

    public CallFrame frame(int index) {
        return frames[index];
    }

    public CallFrame top() {
        return frames[depth - 1];
    }

    /** The thread's instructions before the block that has just arrived. */
    public long instructions() {
        return instructions;
    }

    /** Of the branch that is being judged. */
    public long time() {
        return time;
    }

    public Task task() {
        return task;
    }

    public int cpu() {
        return cpu;
    }

    /** The instructions of the innermost call, since the stack was last hidden. */
    public long shownInstructions() {
        return instructions - Math.max(top().instructionsBefore, instructionsWhenShown);
    }

    /** The time of the innermost call, since the stack was last hidden. */
    public long shownTime() {
        return Math.max(0, time - Math.max(top().startTime, timeWhenShown));
    }

    /** Ends the open frames for the observer alone, which hears no more until {@link #show}. */
    void hide() {
        if (isHidden || previous == null) {
            return;
        }
        int open = depth;
        long before = instructions;
        instructions += previous.count;
        time = previousTime;
        for (; depth > 0; depth--) {
            observer.leaving(this, FrameChange.HIDDEN);
        }
        depth = open;
        instructions = before;
        isHidden = true;
    }

    /** If the stack is hidden, tells the observer of the frames in which the block that has just arrived runs. */
    public void show() {
        if (isHidden) {
            isHidden = false;
            instructionsWhenShown = instructions;
            time = previousTime;
            timeWhenShown = time;
            int open = depth;
            depth = 0;
            while (depth < open) {
                depth++;
                observer.entered(this, FrameChange.HIDDEN);
            }
        }
    }

    /** Whether frame 0 has callers that were once known, or would be but for a gap. */
    public boolean hasLostCallers() {
        return hasLostCallers;
    }

    /** The index of the outermost frame of a wanted function; above the depth if there is none. */
    public int wantedDepth() {
        return wantedDepth;
    }

    /** Brings the stack to the state in which a block of a step runs. */
    public void arrive(Block block, Step step) {
        Block from = previous;
        previous = block;
        task = step.task;
        cpu = step.stream.cpu();
        time = previousTime;
        previousTime = step.time;
        if (from == null) {
            restart(block, pending == Break.GAP ? FrameChange.LOST : FrameChange.EDGE);
            noteProgram(block);
            pending = Break.NONE;
            return;
        }
        instructions += from.count;
        if (pending != Break.NONE) {
            resume(from, block);
        } else if ((from.kind != BranchKind.CONDITIONAL && from.kind != BranchKind.NONE)
                || block.firstLocation().symbol() != symbol) {
            judge(from, block.start, block.firstLocation());
        }
    }

    /** Takes in a step that is not a run. */
    public void mark(Step step) {
        Mark mark = requireNonNull(step.mark);
        Block from = previous;
        cpu = step.stream.cpu();
        switch (mark) {
            case GAP -> pending = Break.GAP;
            case END -> pending = pending == Break.NONE ? Break.STOPPED : pending;
            case INTERRUPT, INTERRUPTED_END -> {
                if (pending == Break.NONE && from != null) {
                    // The last branch has been taken, although nothing at its target has run.
                    instructions += from.count;
                    time = previousTime;
                    judge(from, step.first, locate(from, step.first, step.task));
                    instructions -= from.count;
                    isBranchJudged = true;
                    interruptedAt = step.first;
                    pending = mark == Mark.INTERRUPT ? Break.INTERRUPTED : Break.STOPPED;
                }
            }
            default -> {}
        }
        if (mark != Mark.EVENT && mark != Mark.NOTE && mark != Mark.RANGE) {
            previousTime = step.time;
        }
    }

    /** Ends the frames that are still open. */
    void finish() {
        instructions += previous == null ? 0 : previous.count;
        time = previousTime;
        popTo(0, FrameChange.EDGE);
    }

    private static Location locate(Block near, long address, Task task) {
        Mapping mapping =
                near.code.contains(address) ? null : (address < 0 ? task.kernel() : task.user()).find(address);
        return mapping == null ? near.code.locate(address) : mapping.image().locate(mapping.offsetOf(address));
    }

    private void judge(Block from, long address, Location to) {
        if (address == from.end && from.reader.hasConditionalCalls()) {
            if (!isIn(top().function, to)) {
                replaceTop(to, address);
            }
        } else if (from.isNearCall() || (from.kind == BranchKind.FAR_CALL && address != from.end)) {
            push(
                    to,
                    address,
                    from.lastLocation(),
                    from.last,
                    from.end,
                    from.kind == BranchKind.FAR_CALL,
                    FrameChange.PLAIN);
        } else if (from.kind == BranchKind.RETURN) {
            returnTo(address, to);
        } else if (from.kind == BranchKind.FAR_RETURN) {
            farReturnTo(address, to);
        } else if (!isIn(top().function, to) && !hasSuffix(to, "_return_thunk")) {
            // The jump to a return thunk is how a hardened function returns.
            boolean couldUnwind =
                    from.kind == BranchKind.INDIRECT_JUMP && (to.offsetInSymbol() != 0 || hasSuffix(to, ".cold"));
            if (!couldUnwind || !unwindInto(to)) {
                replaceTop(to, address);
            }
        }
    }

    private void returnTo(long address, Location to) {
        CallFrame top = top();
        if (depth > 1 && top.returnAddress == address) {
            pop(FrameChange.PLAIN);
        } else if (depth > 1
                && instructions - top.instructionsBefore <= RETPOLINE_INSTRUCTIONS
                && Long.compareUnsigned(top.entry - top.returnAddress, RETPOLINE_SIZE) < 0) {
            // A retpoline calls ahead in its own code, overwrites the return address and returns: it is a jump.
            pop(FrameChange.PLAIN);
            if (!isIn(top().function, to)) {
                replaceTop(to, address);
            }
        } else if (depth > 1 && top.isFar) {
            // A signal handler returns to a trampoline, which nothing called.
            replaceTop(to, address);
        } else if (depth == 1) {
            pop(FrameChange.PLAIN);
            push(to, address, to, address, 0, false, FrameChange.EDGE);
        } else if (!unwindTo(address) && !unwindInto(to)) {
            lose(to, address);
        }
    }

    private void farReturnTo(long address, Location to) {
        for (int index = depth - 1; index > 0 && index > depth - SEARCH_DEPTH; index--) {
            if (frames[index].isFar) {
                if (frames[index].returnAddress != address && to.symbol() != null && to.offsetInSymbol() == 0) {
                    // The kernel goes to a signal handler, in whose place it will later resume.
                    popTo(index + 1, FrameChange.UNWOUND);
                    replaceTop(to, address);
                    return;
                }
                popTo(index + 1, FrameChange.UNWOUND);
                pop(FrameChange.PLAIN);
                break;
            }
        }
        if (depth == 1 && !isIn(top().function, to)) {
            pop(FrameChange.PLAIN);
            push(to, address, to, address, 0, false, FrameChange.EDGE);
        } else if (!isIn(top().function, to) && !unwindTo(address) && !unwindInto(to)) {
            lose(to, address);
        }
    }

    private void resume(Block from, Block block) {
        Break reason = pending;
        boolean wasInterrupted = isBranchJudged;
        pending = Break.NONE;
        isBranchJudged = false;
        Location to = block.firstLocation();
        long expected = wasInterrupted ? interruptedAt : from.end;
        if (noteProgram(block)) {
            restart(block, FrameChange.EDGE);
        } else if (reason == Break.GAP) {
            if (to.symbol() == null || (!isIn(top().function, to) && !unwindInto(to))) {
                lose(to, block.start);
            }
        } else if (!wasInterrupted && from.kind == BranchKind.RETURN) {
            resumeAfterReturn(block, to);
        } else if (block.start == expected
                || (reason == Break.STOPPED && (unwindTo(block.start) || (block.start == from.last)))) {
            return;
        } else if (reason == Break.INTERRUPTED || to.offsetInSymbol() == 0) {
            Location site = wasInterrupted ? locate(from, expected, task) : from.lastLocation();
            push(to, block.start, site, wasInterrupted ? expected : from.last, expected, true, FrameChange.INTERRUPT);
        } else if (!isIn(top().function, to) && !unwindInto(to)) {
            lose(to, block.start);
        }
    }

    /** A return went to code that is not traced, which has now called something or returned in its turn. */
    private void resumeAfterReturn(Block block, Location to) {
        CallFrame left = top();
        pop(FrameChange.PLAIN);
        if (depth == 0) {
            push(to, block.start, to, block.start, 0, false, FrameChange.EDGE);
        } else if (left.returnAddress != block.start && !unwindTo(block.start)) {
            push(to, block.start, left.site, left.siteAddress, left.returnAddress, true, FrameChange.INTERRUPT);
        }
    }

    /** Whether the process has run exec since the last call. */
    private boolean noteProgram(Block block) {
        Mapping mapping = task.user().find(block.start);
        int before = program;
        program = mapping == null ? program : mapping.program();
        return before != -1 && before != program;
    }

    /** Leaves the frames up to the one that returns to an address. */
    private boolean unwindTo(long address) {
        for (int index = depth - 1; index > 0 && index > depth - SEARCH_DEPTH; index--) {
            if (frames[index].returnAddress == address) {
                popTo(index + 1, frames[index].isFar ? FrameChange.PLAIN : FrameChange.UNWOUND);
                pop(FrameChange.PLAIN);
                return true;
            }
        }
        return false;
    }

    /** Leaves the frames inside the innermost call of a function. */
    private boolean unwindInto(Location to) {
        for (int index = depth - 2; to.symbol() != null && index >= 0 && index > depth - SEARCH_DEPTH; index--) {
            // The compiler moves exception handlers to a part of the function that has a symbol of its own.
            if (isIn(frames[index].function, to) || isColdPartOf(frames[index].function, to)) {
                popTo(index + 1, FrameChange.UNWOUND);
                return true;
            }
        }
        return false;
    }

    private static boolean isColdPartOf(Location function, Location place) {
        Symbol whole = function.symbol();
        Symbol part = place.symbol();
        return whole != null
                && part != null
                && part.rawName().startsWith(whole.rawName())
                && part.rawName().startsWith(".cold", whole.rawName().length());
    }

    private static boolean hasSuffix(Location place, String suffix) {
        Symbol named = place.symbol();
        return named != null && named.rawName().endsWith(suffix);
    }

    private static boolean isIn(Location function, Location place) {
        return function.symbol() == place.symbol() && function.image() == place.image();
    }

    private void restart(Block block, FrameChange how) {
        popTo(0, how);
        hasLostCallers = how == FrameChange.LOST;
        time = previousTime;
        push(block.firstLocation(), block.start, block.firstLocation(), block.start, 0, false, how);
    }

    private void lose(Location to, long address) {
        popTo(0, FrameChange.LOST);
        hasLostCallers = true;
        push(to, address, to, address, 0, false, FrameChange.LOST);
    }

    private void replaceTop(Location to, long address) {
        CallFrame old = top();
        pop(FrameChange.TAIL);
        push(to, address, old.site, old.siteAddress, old.returnAddress, old.isFar, FrameChange.TAIL);
    }

    private void push(
            Location function,
            long entry,
            Location site,
            long siteAddress,
            long returnAddress,
            boolean isFar,
            FrameChange how) {
        if (depth == frames.length) {
            if (depth == MAX_DEPTH) {
                lose(function, entry);
                return;
            }
            frames = Arrays.copyOf(frames, depth * 2);
        }
        if (frames[depth] == null) {
            frames[depth] = new CallFrame(function);
        }
        CallFrame frame = frames[depth];
        frame.function = function;
        frame.entry = entry;
        frame.site = site;
        frame.siteAddress = siteAddress;
        frame.returnAddress = returnAddress;
        frame.isFar = isFar;
        frame.instructionsBefore = instructions;
        frame.startTime = time;
        symbol = function.symbol();
        if (wantedDepth > depth && wanted.test(function)) {
            wantedDepth = depth;
        }
        depth++;
        if (!isHidden) {
            observer.entered(this, how);
        }
    }

    private void popTo(int newDepth, FrameChange how) {
        while (depth > newDepth) {
            pop(how);
        }
    }

    private void pop(FrameChange how) {
        if (!isHidden) {
            observer.leaving(this, how);
        }
        depth--;
        symbol = depth == 0 ? null : top().function.symbol();
        // What a function jumps to is still a part of its call.
        if (wantedDepth == depth && how != FrameChange.TAIL) {
            wantedDepth = Integer.MAX_VALUE;
        }
    }
}
