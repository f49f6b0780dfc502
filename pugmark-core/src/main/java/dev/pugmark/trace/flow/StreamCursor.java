package dev.pugmark.trace.flow;

import static java.util.Objects.requireNonNull;

import dev.pugmark.machine.state.Task;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns one stream's batches into steps. */
public final class StreamCursor {
    private Step step;
    private @Nullable FlowBatch batch;
    private int nextBlock;
    private int nextMark;
    private long instructions;
    private long lastStepTime;
    private long lastRunCycles;
    private long turn;
    private boolean isTimed;
    private boolean isRunning;
    private final List<PacketNote> packets = new ArrayList<>();

    /** False until the first packet is noted, which is never at most depths. */
    private boolean hasPackets;

    private boolean isBatchKept;

    public StreamCursor(Trace.Source stream, Lookahead ahead) {
        step = new Step(stream);
        step.ahead = ahead;
    }

    /** Leaves the last step and its batch to whoever has them. */
    public void keepStep() {
        step = step.copyOfMark();
        isBatchKept = true;
    }

    /** What decides which stream is read next. */
    public long time() {
        return Math.max(step.time, turn);
    }

    /** Returns the batch that it stood in before, if that can be used again. */
    public @Nullable FlowBatch moveTo(@Nullable FlowBatch next) {
        FlowBatch before = isBatchKept ? null : batch;
        isBatchKept = false;
        batch = next;
        nextBlock = 0;
        nextMark = 0;
        instructions = 0;
        return before;
    }

    public boolean isAtEndOfBatch() {
        return batch == null || (nextBlock == batch.size && nextMark == batch.markCount);
    }

    /** Moves on by one entry; null if that only changed the time or the owner. */
    public @Nullable Step advance() {
        FlowBatch current = requireNonNull(batch);
        FlowBatch.Entry mark = nextMark < current.markCount ? current.marks[nextMark] : null;
        if (mark == null || mark.position > nextBlock) {
            return run(current, mark);
        }
        nextMark++;
        Mark kind = mark.kind;
        switch (kind) {
            case TIME -> {
                // Two chunks can overlap by a few ticks, as the times between exact ones are estimates.
                step.time = Math.max(step.time, mark.first);
                step.cycles += mark.second;
                isTimed = true;
                return null;
            }
            case PACKET -> {
                packets.add((PacketNote) requireNonNull(mark.detail));
                hasPackets = true;
                return null;
            }
            case SPACE -> {
                step.space = mark.first;
                return null;
            }
            case TURN -> {
                turn = mark.first;
                return null;
            }
            case OWNER -> {
                step.level = (int) mark.first - 1;
                step.task = (Task) requireNonNull(mark.detail);
                return null;
            }
            case SYNC, BEGIN -> {
                if (isRunning && kind == Mark.SYNC) {
                    return null;
                }
                kind = Mark.BEGIN;
                isRunning = true;
            }
            case END, INTERRUPTED_END, GAP -> isRunning = false;
            default -> {}
        }
        step.mark = kind;
        step.first = mark.first;
        step.second = mark.second;
        step.detail = mark.detail;
        step.earlierCycles = lastRunCycles;
        handOverPackets();
        isTimed = false;
        lastStepTime = step.time;
        return step;
    }

    private void handOverPackets() {
        if (hasPackets) {
            step.packets = List.copyOf(packets);
            packets.clear();
        }
    }

    private Step run(FlowBatch current, FlowBatch.@Nullable Entry mark) {
        long instructionsAfter = mark == null ? current.instructions : mark.instructionsBefore;
        step.mark = null;
        step.blocks = current.blocks;
        step.targets = current.targets;
        step.from = nextBlock;
        step.to = mark == null ? current.size : mark.position;
        step.instructions = instructionsAfter - instructions;
        step.endsTrace = mark != null && mark.kind == Mark.END;
        step.earlierTime = lastStepTime;
        step.earlierCycles = lastRunCycles;
        lastRunCycles = step.cycles;
        step.isTimed = isTimed;
        handOverPackets();
        isTimed = false;
        lastStepTime = step.time;
        nextBlock = step.to;
        instructions = instructionsAfter;
        return step;
    }
}
