package dev.pugmark.trace.calls;

import static java.util.Objects.requireNonNull;

import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.machine.image.Location;
import dev.pugmark.stack.frame.Frame;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.Step;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Counts the instructions that thunks, stubs and the stuffing of the return stack take. */
public final class ThunkCosts {
    /** One thunk, or the stuffing and the retpolines that are written out in one function. */
    public static final class Row {
        public final Thunk kind;
        public final String name;
        public long passes;
        public long instructions;

        Row(Thunk kind, String name) {
            this.kind = kind;
            this.name = name;
        }
    }

    /** Where a thread stands. */
    private static final class Pass {
        @Nullable
        Row row;

        boolean followsTrapCall;
    }

    private final Map<String, Row> rows = new TreeMap<>();
    private final IdentityHashMap<Location, Row> rowsByPlace = new IdentityHashMap<>();
    private final IdentityHashMap<CallFrame, Pass> passes = new IdentityHashMap<>();
    private final CallStacks stacks = new CallStacks(CallStacks.UNOBSERVED, null);
    private long instructions;

    public ThunkCosts(Flow flow) {
        for (Step step; (step = flow.next()) != null; ) {
            CallStack stack = stacks.of(step);
            if (step.mark != null) {
                stack.mark(step);
                continue;
            }
            instructions += step.instructions;
            for (int i = step.from; i < step.to; i++) {
                stack = stack.arrive(step, i);
                count(step.blocks[i], stack.top(), passes.computeIfAbsent(stack.top(), _ -> new Pass()));
            }
        }
    }

    /** The costliest first. */
    public List<Row> rows() {
        List<Row> sorted = new ArrayList<>(rows.values());
        sorted.sort((one, other) -> Long.compare(other.instructions, one.instructions));
        return sorted;
    }

    /** Of the whole flow. */
    public long instructions() {
        return instructions;
    }

    private void count(Block block, CallFrame frame, Pass pass) {
        Place place = Place.of(block);
        Row row = null;
        int count = block.count;
        if (frame.thunk != null) {
            boolean isNamed = place.thunk != null && !place.name.isEmpty();
            row = rowOf(isNamed ? place : frame.thunk, requireNonNull(isNamed ? place.thunk : frame.thunk.thunk));
        } else if (pass.followsTrapCall && pass.row != null) {
            // Stuffing ends by giving back the stack that its calls took; a loop of it also counts down and branches.
            row = pass.row;
            boolean isWhole =
                    frame.isInRetpoline || place.isTrapCall || (block.kind == BranchKind.CONDITIONAL && count <= 3);
            count = isWhole ? count : 1;
        } else if (place.isTrapCall) {
            row = rowOf(place, place.isRetpoline ? Thunk.INDIRECT : Thunk.STUFFING);
            count = 1;
        }
        if (row != null) {
            row.passes += row == pass.row ? 0 : 1;
            row.instructions += count;
        }
        pass.followsTrapCall = place.isTrapCall;
        boolean leaves =
                !place.isTrapCall && (block.kind == BranchKind.RETURN || block.kind == BranchKind.INDIRECT_JUMP);
        pass.row = leaves && row != null && row.kind != Thunk.STUFFING ? null : row;
    }

    private Row rowOf(Place place, Thunk kind) {
        return rowsByPlace.computeIfAbsent(place.location, location -> {
            String name =
                    (place.thunk == null ? "in " : "") + Frame.hostAt(location).nameOrStart();
            return rows.computeIfAbsent(name + " " + kind, _ -> new Row(kind, name));
        });
    }
}
