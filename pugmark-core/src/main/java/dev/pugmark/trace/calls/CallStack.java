package dev.pugmark.trace.calls;

import static java.util.Objects.requireNonNull;

import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.state.Mapping;
import dev.pugmark.machine.state.Task;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Owner;
import dev.pugmark.trace.flow.Step;
import java.util.Arrays;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One thread's calls. Frame 0 is the outermost function that is known. A branch is judged when the block that it led to
 * arrives, since only that tells a return from a longjmp, or a jump from a tail call.
 */
public final class CallStack {
    private static final int MAX_DEPTH = 1 << 14;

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

    private final BranchJudge judge = new BranchJudge(this);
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

    /** Takes in a block that is not shown, which may be the thread's first. */
    void pass(Block block, Step step) {
        isHidden = true;
        arrive(block, step);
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

    /** Takes in a step, all of which is shown. */
    public void showAll(Step step) {
        if (step.mark != null) {
            mark(step);
            return;
        }
        for (int i = step.from; i < step.to; i++) {
            arrive(step.blocks[i], step);
            show();
        }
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
            judge.branch(from, block.start, block.firstLocation());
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
                    judge.branch(from, step.first, BranchJudge.locate(from, step.first, step.task));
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

    private void resume(Block from, Block block) {
        Break reason = pending;
        boolean wasInterrupted = isBranchJudged;
        pending = Break.NONE;
        isBranchJudged = false;
        if (noteProgram(block)) {
            restart(block, FrameChange.EDGE);
        } else if (reason == Break.GAP) {
            judge.afterGap(block);
        } else {
            judge.afterPause(
                    from, block, reason == Break.STOPPED, wasInterrupted, wasInterrupted ? interruptedAt : from.end);
        }
    }

    /** Whether the process has run exec since the last call. */
    private boolean noteProgram(Block block) {
        Mapping mapping = task.user().find(block.start);
        int before = program;
        program = mapping == null ? program : mapping.program();
        return before != -1 && before != program;
    }

    private void restart(Block block, FrameChange how) {
        popTo(0, how);
        hasLostCallers = how == FrameChange.LOST;
        time = previousTime;
        push(block.firstLocation(), block.start, block.firstLocation(), block.start, 0, false, how);
    }

    void lose(Location to, long address) {
        popTo(0, FrameChange.LOST);
        hasLostCallers = true;
        push(to, address, to, address, 0, false, FrameChange.LOST);
    }

    void replaceTop(Location to, long address) {
        CallFrame old = top();
        pop(FrameChange.TAIL);
        push(to, address, old.site, old.siteAddress, old.returnAddress, old.isFar, FrameChange.TAIL);
    }

    void push(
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

    void popTo(int newDepth, FrameChange how) {
        while (depth > newDepth) {
            pop(how);
        }
    }

    void pop(FrameChange how) {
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
