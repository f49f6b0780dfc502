package dev.pugmark.analysis.branches;

import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.state.Mapping;
import dev.pugmark.machine.state.Task;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Code;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.FlowBatch;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Owner;
import dev.pugmark.trace.flow.Step;
import dev.pugmark.trace.flow.Trace;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;

/** Joins the blocks of a trace into ranges and branches. */
final class FlowCounter {
    /** The range that one stream is in. */
    private static final class Open {
        @Nullable
        Block last;

        /** The block whose branch led to {@code first}; null if none is known to have. */
        @Nullable
        Block origin;

        long first;
        long target;
        Task task = Owner.NOBODY;
    }

    private final RawCounts counts;
    private final IdentityHashMap<Trace.Source, Open> streams = new IdentityHashMap<>();
    private final IdentityHashMap<Object, Integer> numbers = new IdentityHashMap<>();
    private @Nullable Code lastCode;
    private int lastNumber;

    FlowCounter(BranchProfile profile) {
        counts = new RawCounts(profile, CountedCode.Source.TRACE);
    }

    void read(Flow flow) {
        for (Step step; (step = flow.next()) != null; ) {
            Open open = streams.computeIfAbsent(step.stream, _ -> new Open());
            if (step.mark == null) {
                count(step, open);
            } else if (step.mark != Mark.EVENT) {
                leave(open, null);
            }
            if (counts.isFull()) {
                counts.flush();
                numbers.clear();
                lastCode = null;
            }
        }
        streams.values().forEach(open -> leave(open, null));
        counts.flush();
    }

    private void count(Step run, Open open) {
        if (run.task.tid() != open.task.tid()) {
            leave(open, null);
        }
        open.task = run.task;
        for (int i = run.from; i < run.to; i++) {
            Block block = run.blocks[i];
            if (!leave(open, block)) {
                open.first = block.start;
            }
            open.last = block;
            open.target = run.targets[i];
        }
    }

    /** Counts how the last block ended, and returns whether its range goes on in {@code next}. */
    private boolean leave(Open open, @Nullable Block next) {
        Block last = open.last;
        if (last == null) {
            return false;
        }
        open.last = null;
        int space = numberOf(last.code);
        boolean isTaken = open.target != FlowBatch.NOT_TAKEN;
        if (!isTaken && last.kind != BranchKind.NONE) {
            counts.count(RawCounts.Kind.PASSED, space, last.last, space, last.end, RawCounts.NONE);
        }
        if (!isTaken && next != null && next.start == last.end && next.code == last.code) {
            return true;
        }
        Block origin = open.origin;
        if (origin == null) {
            counts.count(RawCounts.Kind.RANGE, space, RawCounts.NONE, space, open.first, last.last);
        } else {
            counts.count(RawCounts.Kind.TAKEN, numberOf(origin.code), origin.last, space, open.first, last.last);
        }
        open.origin = isTaken && next != null && next.start == open.target ? last : null;
        if (isTaken && open.origin == null) {
            long to = open.target == FlowBatch.UNKNOWN ? RawCounts.NONE : open.target;
            int targetSpace = last.code.contains(to) ? space : numberOf(open.task);
            counts.count(RawCounts.Kind.TAKEN, space, last.last, targetSpace, to, RawCounts.NONE);
        }
        return false;
    }

    private int numberOf(Code code) {
        if (code != lastCode) {
            lastCode = code;
            lastNumber = numbers.getOrDefault(code, -1);
            if (lastNumber < 0) {
                lastNumber = counts.number(address -> {
                    Location location = code.locate(address);
                    return new RawCounts.Place(location.image(), location.offset());
                });
                numbers.put(code, lastNumber);
            }
        }
        return lastNumber;
    }

    /** For a target whose code was not traced. */
    private int numberOf(Task task) {
        return numbers.computeIfAbsent(
                task,
                _ -> counts.number(address -> {
                    Mapping mapping = (address < 0 ? task.kernel() : task.user()).find(address);
                    return mapping == null ? null : new RawCounts.Place(mapping.image(), mapping.offsetOf(address));
                }));
    }
}
