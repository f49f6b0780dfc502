package dev.pugmark.pass;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.finding.Finding;
import dev.pugmark.trace.calls.TaskFlow;
import dev.pugmark.trace.flow.Chunk;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.FlowBatch;
import dev.pugmark.trace.flow.Gap;
import dev.pugmark.trace.flow.Lookahead;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Step;
import dev.pugmark.trace.flow.StreamCursor;
import dev.pugmark.trace.flow.Trace;
import dev.pugmark.trace.kernel.TraceInput;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Decodes the chunks of a trace on all threads, and merges its streams by time. */
public final class ParallelFlow implements Flow, Lookahead {
    /** A chunk that gives more than this is finished by the reader, as it goes; so memory is bounded. */
    private static final int BATCHES_PER_JOB = 48;

    private static final int CHUNKS_PER_LANE = 2;

    /** The batches of a chunk that have not been read yet. */
    private static final class Decoded {
        final ArrayDeque<FlowBatch> batches = new ArrayDeque<>();
        final Chunk chunk;
        boolean hasMore = true;

        Decoded(Chunk chunk) {
            this.chunk = chunk;
        }
    }

    private static final class Lane {
        final int index;
        final Trace.Source stream;
        final StreamCursor cursor;
        final ArrayDeque<Decoded> decoded = new ArrayDeque<>();

        Lane(int index, Trace.Source stream, Lookahead ahead) {
            this.index = index;
            this.stream = stream;
            cursor = new StreamCursor(stream, ahead);
        }
    }

    /** A lane in a queue, with the chunk that it waits for if there is one. */
    private record Turn(long time, Lane lane, @Nullable Chunk chunk) implements Comparable<Turn> {
        @Override
        public int compareTo(Turn other) {
            return time != other.time ? Long.compare(time, other.time) : Integer.compare(lane.index, other.lane.index);
        }
    }

    private final OrderedPool<Queue<FlowBatch>, Decoded> pool;
    private final Queue<FlowBatch> spare = new ConcurrentLinkedQueue<>();
    private final PriorityQueue<Turn> unsubmitted = new PriorityQueue<>();
    private final ArrayDeque<Turn> submitted = new ArrayDeque<>();
    private final PriorityQueue<Turn> readable = new PriorityQueue<>();
    private final boolean isSerial;
    private final boolean hasSeveralLanes;
    private final Trace trace;
    private boolean lackedCode;
    private boolean isSilent = true;
    private @Nullable Lane current;
    /** The current lane keeps its turn up to this time. */
    private long turnEnds;

    /** Steps that were looked at before their turn, from {@code nextPeeked} on. */
    private final List<Step> peeked = new ArrayList<>();

    private int nextPeeked;
    private int threadNow;

    public ParallelFlow(Trace trace, int jobs) {
        pool = new OrderedPool<>(jobs, () -> spare);
        isSerial = jobs == 1;
        this.trace = trace;
        hasSeveralLanes = trace.streams().size() > 1;
        for (int i = 0; i < trace.streams().size(); i++) {
            enqueueNextChunk(new Lane(i, trace.streams().get(i), this), 0);
        }
    }

    @Override
    public @Nullable Step next() {
        Step step = nextPeeked < peeked.size() ? peeked.get(nextPeeked++) : read();
        if (nextPeeked > 0 && nextPeeked * 2 >= peeked.size()) {
            peeked.subList(0, nextPeeked).clear();
            nextPeeked = 0;
        }
        threadNow = step == null ? -1 : step.task.tid();
        return step;
    }

    @Override
    public @Nullable Step peek(int number) {
        while (nextPeeked + number >= peeked.size()) {
            if (current != null) {
                current.cursor.keepStep();
            }
            Step step = read();
            if (step == null) {
                return null;
            }
            peeked.add(step);
            requireNonNull(current).cursor.keepStep();
        }
        return peeked.get(nextPeeked + number);
    }

    @Override
    public int threadNow() {
        return threadNow;
    }

    /** The flow of a trace, with each step given to the task that ran it. */
    public static Flow ofTasks(TraceInput input, Trace trace, int jobs, Consumer<Finding> remarks) {
        return new TaskFlow(new ParallelFlow(trace, jobs), input.switches(), !input.isUserOnly(), remarks);
    }

    private @Nullable Step read() {
        while (true) {
            Lane lane = current;
            if (lane == null) {
                if (!chooseLane()) {
                    if (isSilent) {
                        isSilent = false;
                        trace.silence().explain(trace.streams(), lackedCode);
                    }
                    return null;
                }
            } else if (lane.cursor.isAtEndOfBatch()) {
                current = nextBatch(lane) ? lane : null;
            } else if (lane.cursor.time() > turnEnds) {
                readable.add(new Turn(lane.cursor.time(), lane, null));
                current = null;
            } else {
                Step step = lane.cursor.advance();
                if (step != null) {
                    if (isSilent) {
                        isSilent = step.mark != null && step.mark != Mark.ADDRESS;
                        lackedCode |= step.mark == Mark.GAP && step.gap().cause() == Gap.Cause.NO_CODE;
                    }
                    return step;
                }
            }
        }
    }

    @Override
    public void close() {
        pool.close();
    }

    private boolean chooseLane() {
        submit();
        while (!submitted.isEmpty()
                && (readable.isEmpty() || (hasSeveralLanes && submitted.element().time < readable.element().time))) {
            Lane behind = submitted.element().lane;
            if (behind.decoded.size() >= CHUNKS_PER_LANE) {
                // Its clock is ahead of its own chunks, so waiting for its turn would gather all of them.
                readable.removeIf(waiting -> waiting.lane == behind);
                current = behind;
                turnEnds = Long.MAX_VALUE;
                return true;
            }
            Turn turn = submitted.remove();
            if (turn.lane.decoded.isEmpty()) {
                readable.add(new Turn(Math.max(turn.time, turn.lane.cursor.time()), turn.lane, null));
            }
            turn.lane.decoded.add(pool.take());
            submit();
        }
        if (readable.isEmpty()) {
            return false;
        }
        Turn turn = readable.remove();
        current = turn.lane;
        turnEnds = readable.isEmpty() ? Long.MAX_VALUE : readable.element().time;
        if (hasSeveralLanes && !submitted.isEmpty()) {
            turnEnds = Math.min(turnEnds, submitted.element().time);
        }
        return true;
    }

    private void submit() {
        while (!pool.isFull() && !unsubmitted.isEmpty()) {
            Turn turn = unsubmitted.remove();
            Decoded decoded = new Decoded(requireNonNull(turn.chunk));
            // One thread decodes a batch when it needs it, which keeps the batch in its cache.
            pool.submit(_ -> isSerial ? decoded : decodeAhead(decoded));
            submitted.add(turn);
            enqueueNextChunk(turn.lane, turn.time);
        }
    }

    private void enqueueNextChunk(Lane lane, long notBefore) {
        Chunk chunk = lane.stream.nextChunk();
        if (chunk != null) {
            unsubmitted.add(new Turn(hasSeveralLanes ? Math.max(notBefore, chunk.startTime()) : 0, lane, chunk));
        }
    }

    private Decoded decodeAhead(Decoded decoded) {
        while (decoded.hasMore && decoded.batches.size() < BATCHES_PER_JOB) {
            decodeBatch(decoded);
        }
        return decoded;
    }

    private void decodeBatch(Decoded decoded) {
        FlowBatch batch = spare.poll();
        batch = batch == null ? new FlowBatch() : batch;
        batch.clear();
        decoded.hasMore = decoded.chunk.decode(batch);
        decoded.batches.add(batch);
    }

    private boolean nextBatch(Lane lane) {
        FlowBatch finished = lane.cursor.moveTo(null);
        if (finished != null) {
            spare.add(finished);
        }
        for (Decoded decoded; (decoded = lane.decoded.peek()) != null; lane.decoded.remove()) {
            if (decoded.batches.isEmpty() && decoded.hasMore) {
                decodeBatch(decoded);
            }
            if (!decoded.batches.isEmpty()) {
                lane.cursor.moveTo(decoded.batches.remove());
                return true;
            }
        }
        return false;
    }
}
