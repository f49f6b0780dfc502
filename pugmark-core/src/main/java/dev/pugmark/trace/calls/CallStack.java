package dev.pugmark.trace.calls;

import static java.util.Objects.requireNonNull;

import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.state.Task;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Owner;
import dev.pugmark.trace.flow.Step;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The calls of one thread, or of one of its coroutines. Frame 0 is the outermost function that is known. A branch is judged
 * when the block that it led to arrives, since only that tells a return from a longjmp, or a jump from a tail call.
 */
@SuppressWarnings("ReferenceEquality") // A function is one object.
public final class CallStack {
    private static final int MAX_DEPTH = 1 << 14;

    /** Is told of each frame while it is the innermost. */
    public interface Observer {
        void entered(CallStack stack, FrameChange how);

        void leaving(CallStack stack, FrameChange how);

        /** The stack goes on, after a time that ended at {@link CallStack#time}. */
        default void wasAway(CallStack stack, Away why, long duration, boolean isInferred) {}
    }

    final CallStacks all;
    final BranchJudge judge = new BranchJudge(this);
    final Breaks breaks = new Breaks(this);
    CallFrame[] frames = new CallFrame[16];
    boolean hasLostCallers;
    /** The stack that the thread has just turned to. */
    @Nullable
    CallStack successor;

    private final Observer observer;
    private final int key;
    private final int coroutine;
    private int depth;
    private int wantedDepth = Integer.MAX_VALUE;
    private long wantedNumber;
    private boolean isChosen;

    long instructions;
    long time;
    private long cycles;
    private Task task = Owner.NOBODY;
    private int cpu;

    /** The last block, whose instructions are counted when the next arrives. */
    @Nullable
    Block previous;

    private @Nullable Place previousPlace;
    private int uncounted;
    private long stepTime;
    private long stepCycles;
    /** The step that is being taken in, and the index of its next block. */
    @Nullable
    Step step;

    int nextBlock;

    private boolean isHidden;
    private long instructionsWhenShown;
    private long timeWhenShown;
    private long cyclesWhenShown;

    CallStack(CallStacks all, int key, int coroutine) {
        this.all = all;
        this.key = key;
        this.coroutine = coroutine;
        observer = all.observer;
    }

    /** Tells stacks apart. That of a thread's first stack is its {@link Step#threadKey}. */
    public int key() {
        return key;
    }

    /** 0 for the stack on which a thread was first seen. The others are numbered in the order in which they appear. */
    public int coroutine() {
        return coroutine;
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

    /** The stack's instructions before the block that has just arrived. */
    public long instructions() {
        return instructions;
    }

    /** Of the branch that is being judged. */
    public long time() {
        return time;
    }

    /** Those that the trace has counted for this stack, up to the branch that is being judged. */
    public long cycles() {
        return cycles;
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
        return Math.max(0, time - shownStart(depth - 1));
    }

    /** When a frame began, or the stack was last shown. */
    public long shownStart(int index) {
        return Math.max(frames[index].startTime, timeWhenShown);
    }

    public long shownCycles() {
        return cycles - Math.max(top().cyclesBefore, cyclesWhenShown);
    }

    /** Whether frame 0 has callers that were once known, or would be but for a gap. */
    public boolean hasLostCallers() {
        return hasLostCallers;
    }

    /** The index of the outermost frame of a wanted function; above the depth if there is none. */
    public int wantedDepth() {
        return wantedDepth;
    }

    /** Of the call at {@link #wantedDepth}, among such calls of all threads, from 1. */
    public long wantedNumber() {
        return wantedNumber;
    }

    /** Whether it is inside one of the chosen calls of the wanted function. */
    public boolean isInChosenCall() {
        return wantedDepth < depth && isChosen;
    }

    /** Ends the open frames for the observer alone, which hears no more until {@link #show}. */
    void hide() {
        instructions += uncounted;
        catchUp();
        hideBeforeBlock();
        instructions -= uncounted;
    }

    /** As {@link #hide}, but the block that has just arrived is hidden too. */
    void hideBeforeBlock() {
        if (!isHidden) {
            int open = depth;
            for (; depth > 0; depth--) {
                observer.leaving(this, FrameChange.HIDDEN);
            }
            depth = open;
            isHidden = true;
        }
    }

    /** Whether a block would only confirm that the last one returned from the innermost call. */
    boolean returnsTo(Block next) {
        return previousPlace != null
                && requireNonNull(previous).kind == BranchKind.RETURN
                && depth > 1
                && top().returnAddress == next.start
                && !top().hasLoadedStack
                && !previousPlace.loadsStack;
    }

    /** If the stack is hidden, tells the observer of the frames in which the block that has just arrived runs. */
    public void show() {
        if (isHidden) {
            isHidden = false;
            catchUp();
            instructionsWhenShown = instructions;
            timeWhenShown = time;
            cyclesWhenShown = cycles;
            int open = depth;
            depth = 0;
            while (depth < open) {
                depth++;
                observer.entered(this, FrameChange.HIDDEN);
            }
        }
    }

    /** Brings the thread to the state in which a block of a run executes. Returns the stack that it is then on. */
    public CallStack arrive(Step run, int index) {
        Block block = run.blocks[index];
        Place place = Place.of(block);
        Block from = previous;
        Place fromPlace = previousPlace;
        time = stepTime;
        cycles = stepCycles;
        nextBlock = index + 1;
        if (index == run.from) {
            begin(run);
        }
        if (fromPlace != null && fromPlace.isPlain && fromPlace.function == place.function && place.thunk == null) {
            instructions += uncounted;
            moveTo(block, place);
            return this;
        }
        endBlock();
        moveTo(block, place);
        if (from == null || fromPlace == null) {
            breaks.resume(from, place);
        } else {
            judge.branch(from, fromPlace, place);
        }
        return successor == null ? this : handOver();
    }

    /** Takes in a step that is not a run. */
    public void mark(Step mark) {
        if (mark.mark == Mark.EVENT || mark.mark == Mark.NOTE || mark.mark == Mark.RANGE) {
            return;
        }
        Place last = previousPlace;
        catchUp();
        begin(mark);
        nextBlock = mark.to;
        endBlock();
        previousPlace = null;
        breaks.mark(mark, previous, last);
        if (successor != null) {
            handOver();
        }
    }

    /** Whether the block that has just arrived is the last of its task, before the kernel runs another. */
    boolean endsTurn() {
        CallFrame top = top();
        return top.switchesTasks
                && requireNonNull(previous).kind == BranchKind.RETURN
                && !top.isInRetpoline
                && !top.hasCalledThunk();
    }

    /** Ends the frames that are still open. */
    void finish() {
        catchUp();
        endBlock();
        if (previousPlace != null && requireNonNull(previous).kind == BranchKind.FAR_RETURN && top().isFar) {
            pop(FrameChange.PLAIN);
        }
        popTo(0, FrameChange.EDGE);
    }

    /** Moves the clocks on to the current step. */
    void catchUp() {
        time = stepTime;
        cycles = stepCycles;
    }

    /** The step's cycles stay with what runs next. */
    void catchUpInTime() {
        time = stepTime;
    }

    private void begin(Step next) {
        step = next;
        task = next.task;
        cpu = next.stream.cpu();
        stepTime = next.time;
        stepCycles += all.takeCycles(next);
    }

    private void moveTo(Block block, Place place) {
        previous = block;
        previousPlace = place;
        uncounted = block.count;
    }

    /** Counts the last block, and does what it did before its branch. */
    private void endBlock() {
        Place place = previousPlace;
        if (place != null && place.hasEffects && depth > 0) {
            Block block = requireNonNull(previous);
            for (int i = 0; i < place.runsInto.size() && top().thunk == null; i++) {
                Place next = place.runsInto.get(i);
                int before = block.indexOf(next.address);
                instructions += before;
                replaceTop(next, null);
                instructions -= before;
            }
            top().hasLoadedStack |= place.loadsStack;
            if (place.mayFork) {
                all.forks.add(this, block);
            }
        }
        instructions += uncounted;
        uncounted = 0;
    }

    /** Becomes the stack that goes on where another stands. */
    void takeOver(CallStack other) {
        previous = other.previous;
        previousPlace = other.previousPlace;
        uncounted = other.uncounted;
        step = other.step;
        nextBlock = other.nextBlock;
        task = other.task;
        cpu = other.cpu;
        time = other.time;
        stepTime = other.stepTime;
        stepCycles += other.stepCycles - other.cycles;
        breaks.takeOver(other.breaks);
        if (other.isHidden) {
            isHidden = true;
        }
    }

    private CallStack handOver() {
        CallStack next = requireNonNull(successor);
        successor = null;
        previousPlace = null;
        uncounted = 0;
        stepTime = time;
        stepCycles = cycles;
        return next;
    }

    /** The frames from an index on, as far as they tell their callers, with room for more. */
    CallFrame[] copyOfFrames(int from, int room) {
        CallFrame[] copy = new CallFrame[depth - from + room];
        for (int index = from; index < depth; index++) {
            copy[index - from] = new CallFrame(frames[index].place).from(frames[index]);
        }
        return copy;
    }

    boolean isHidden() {
        return isHidden;
    }

    void wasAway(Away why, long duration, boolean isInferred) {
        if (!isHidden) {
            observer.wasAway(this, why, Math.max(0, duration), isInferred);
        }
    }

    /** Ends all frames, and begins again in a function whose callers are not known. */
    void restart(Place place, FrameChange how) {
        popTo(0, how);
        hasLostCallers = how == FrameChange.LOST;
        pushRoot(place, how);
    }

    void pushRoot(Place place, FrameChange how) {
        nextFrame(place).from(place.location, place.address, 0, false);
        push(how);
    }

    void replaceTop(Place place, @Nullable Location via) {
        boolean switchesTasks = top().switchesTasks;
        pop(FrameChange.TAIL);
        CallFrame frame = nextFrame(place);
        frame.via = via;
        frame.switchesTasks |= switchesTasks;
        push(FrameChange.TAIL);
    }

    /** The frame that {@link #push} will add. It has the caller of the last frame at its depth, until it is given another. */
    CallFrame nextFrame(Place place) {
        if (depth == MAX_DEPTH) {
            popTo(0, FrameChange.LOST);
            hasLostCallers = true;
        } else if (depth == frames.length) {
            frames = Arrays.copyOf(frames, depth * 2);
        }
        CallFrame frame = frames[depth];
        if (frame == null) {
            frame = new CallFrame(place);
            frames[depth] = frame;
        }
        frame.place = place;
        frame.function = place.location;
        frame.via = null;
        frame.switchesTasks = place.role == Place.Role.SWITCHES_TASKS;
        frame.isInRetpoline = false;
        frame.hasLoadedStack = false;
        if (frame.thunk != null) {
            frame.leaveThunk();
        }
        return frame;
    }

    void push(FrameChange how) {
        CallFrame frame = frames[depth];
        frame.instructionsBefore = instructions;
        frame.startTime = time;
        frame.cyclesBefore = cycles;
        if (all.wanted != null && all.wanted.test(frame.function)) {
            if (wantedDepth > depth) {
                wantedDepth = depth;
                wantedNumber = all.wanted.nextNumber();
                isChosen = all.wanted.isChosen(wantedNumber);
            } else if (how.isSeen()) {
                all.wanted.countInner();
            }
        }
        depth++;
        if (!isHidden) {
            observer.entered(this, depth == 1 && hasLostCallers && how == FrameChange.PLAIN ? FrameChange.LOST : how);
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
        // What a function jumps to is still a part of its call.
        if (wantedDepth == depth && how != FrameChange.TAIL) {
            wantedDepth = Integer.MAX_VALUE;
        }
    }
}
