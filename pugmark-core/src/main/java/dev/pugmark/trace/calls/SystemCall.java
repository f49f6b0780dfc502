package dev.pugmark.trace.calls;

import static java.util.Objects.requireNonNull;

import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.state.Task;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Step;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One system call, from the instruction that makes it to the return to user mode, with the interrupts that hit it. */
public final class SystemCall {
    /** An interrupt or a fault, with those nested in it. It came before the instruction at {@code place}. */
    public record Interrupt(Location place, long instructionsBefore, List<Step> steps) {}

    private final List<Step> all = new ArrayList<>();
    private final List<Step> own = new ArrayList<>();
    private final List<Interrupt> interrupts = new ArrayList<>();
    private int depth;
    private long ownInstructions;
    private @Nullable Block last;

    /** Among the calls of its name, from 1. It is 0 until its name is known. */
    int number;

    boolean hasReturned;

    public int number() {
        return number;
    }

    /** False if the trace ends first, or has a gap. */
    public boolean hasReturned() {
        return hasReturned;
    }

    public Task task() {
        return all.getFirst().task;
    }

    /** In the order in which it all ran. */
    public List<Step> steps() {
        return all;
    }

    public List<Step> withoutInterrupts() {
        return own;
    }

    public List<Interrupt> interrupts() {
        return interrupts;
    }

    boolean isInterrupted() {
        return depth > 0;
    }

    /** {@code block} is the one at {@code index} of a run, or its end. */
    void add(Step run, int index, Block block) {
        Step step = run.single(index, block);
        all.add(step);
        (depth == 0 ? own : interrupts.getLast().steps()).add(step);
        ownInstructions += depth == 0 ? block.count : 0;
        last = depth == 0 ? block : last;
        // A return to the next instruction only serialises the processor.
        if (depth > 0 && block.effect == Block.Effect.INTERRUPT_RETURN && run.targets[index] != block.end) {
            depth--;
        }
    }

    void mark(Step mark) {
        Step step = mark.copyOfMark();
        step.ahead = null;
        all.add(step);
        if (mark.mark == Mark.INTERRUPT && depth++ == 0) {
            interrupts.add(
                    new Interrupt(requireNonNull(last).code.locate(mark.first), ownInstructions, new ArrayList<>()));
        } else {
            (depth == 0 ? own : interrupts.getLast().steps()).add(step);
        }
    }
}
