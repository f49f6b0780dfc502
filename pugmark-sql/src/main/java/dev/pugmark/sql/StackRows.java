package dev.pugmark.sql;

import dev.pugmark.machine.image.Location;
import dev.pugmark.pass.Timing;
import dev.pugmark.stack.frame.Frame;
import dev.pugmark.stack.frame.Stack;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import java.util.function.Consumer;

/** The table {@code stacks}: each distinct stack of a recording once, with a row for each of its frames. */
final class StackRows {
    static final Columns<StackRows> COLUMNS = new Columns<StackRows>()
            .add("stack_id", Type.BIGINT, (row, out) -> out.set(row.stackId))
            .add("depth", Type.INTEGER, (row, out) -> out.set(row.depth))
            .add("frame_id", Type.BIGINT, (row, out) -> out.set(row.frameId));

    record Found(long id, LongArrayList frameIds) {}

    private final RowWriter<StackRows> writer;
    private final LongOpenHashSet written = new LongOpenHashSet();
    private long stackId;
    private int depth;
    private long frameId;

    StackRows(RowWriter<StackRows> writer) {
        this.writer = writer;
    }

    static Outcome read(Reading reading) {
        StackRows rows = new StackRows(reading.writer(COLUMNS, reading.sink));
        Outcome outcome = reading.samples(
                Timing.RECORDED_AND_WAITING,
                true,
                (Consumer<Found> found) -> WaitRows.withStacksOfWaits(finder(found, reading.options.inline())),
                rows::write);
        rows.flush();
        return outcome;
    }

    /** A thread takes its batches in order, so the first sight of a stack is never among those that it drops. */
    static Reading.Worker finder(Consumer<Found> found, boolean inline) {
        ContentIds ids = new ContentIds();
        LongOpenHashSet seen = new LongOpenHashSet();
        return sample -> {
            Stack stack = sample.stack();
            long id = ids.ofStack(stack);
            if (seen.add(id)) {
                found.accept(new Found(id, frameIds(stack, ids, inline)));
            }
        };
    }

    private static LongArrayList frameIds(Stack stack, ContentIds ids, boolean inline) {
        LongArrayList frames = new LongArrayList(stack.size());
        for (int i = 0; i < stack.size(); i++) {
            Location location = stack.location(i);
            for (int level = Frame.at(location, inline).size() - 1; level >= 0; level--) {
                frames.add(ids.ofFrame(location, level));
            }
        }
        return frames;
    }

    void flush() {
        writer.flush();
    }

    void write(Found stack) {
        if (written.add(stack.id)) {
            stackId = stack.id;
            for (depth = 0; depth < stack.frameIds.size(); depth++) {
                frameId = stack.frameIds.getLong(depth);
                writer.add(this);
            }
        }
    }
}
