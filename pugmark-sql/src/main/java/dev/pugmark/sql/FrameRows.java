package dev.pugmark.sql;

import dev.pugmark.base.text.Execution;
import dev.pugmark.binary.dwarf.SourcePosition;
import dev.pugmark.machine.image.Location;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.Timing;
import dev.pugmark.stack.frame.Frame;
import dev.pugmark.stack.frame.Stack;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The table {@code frames}: each distinct frame of a recording's samples and stacks once. */
final class FrameRows {
    static final Columns<Row> COLUMNS = new Columns<Row>()
            .add("frame_id", Type.BIGINT, (row, out) -> out.set(row.id))
            .add("function", Type.TEXT, (row, out) -> out.set(row.code.function()))
            .add("is_inlined", Type.BOOLEAN, (row, out) -> out.set(row.code.ranInlined()))
            .add("file", Type.TEXT, (row, out) -> out.set(row.source().file()))
            .add(
                    "line",
                    Type.INTEGER,
                    (row, out) -> out.setUnless(0, row.source().line()))
            .addBinary(row -> row.code.location().image())
            .add("dso_offset", Type.ADDRESS, (row, out) -> out.set(ContentIds.offsetOf(row.code.location())))
            .add("execution", Type.TEXT, (row, out) -> out.set(row.execution()))
            .add(
                    "is_confirmed",
                    Type.BOOLEAN,
                    (row, out) -> out.set(row.code.location().isConfirmed()));

    private static final SourcePosition NO_SOURCE = new SourcePosition(null, null, 0);

    record Row(long id, Frame.Code code) {
        @Nullable
        String execution() {
            Execution execution = code.location().execution();
            return execution == null ? null : execution.label();
        }

        SourcePosition source() {
            return Objects.requireNonNullElse(code.source(), NO_SOURCE);
        }
    }

    private final RowWriter<Row> writer;
    private final LongOpenHashSet written = new LongOpenHashSet();

    FrameRows(RowWriter<Row> writer) {
        this.writer = writer;
    }

    static Outcome read(Reading reading) {
        FrameRows rows = new FrameRows(reading.writer(COLUMNS, reading.sink));
        boolean readsLines = reading.wantsAny("file", "line");
        Outcome outcome = reading.samples(
                Timing.RECORDED_AND_WAITING,
                true,
                (Consumer<Row> found) ->
                        WaitRows.withStacksOfWaits(new Finder(found, reading.options.inline(), readsLines)),
                rows::write);
        rows.flush();
        return outcome;
    }

    void write(Row frame) {
        if (written.add(frame.id)) {
            writer.add(frame);
        }
    }

    void flush() {
        writer.flush();
    }

    static final class Finder implements Reading.Worker {
        private final Consumer<Row> found;
        private final boolean inline;
        private final boolean readsLines;
        private final ContentIds ids = new ContentIds();
        private final BitSet seen = new BitSet();

        Finder(Consumer<Row> found, boolean inline, boolean readsLines) {
            this.found = found;
            this.inline = inline;
            this.readsLines = readsLines;
        }

        @Override
        public void accept(ResolvedSample sample) {
            // A precise event's address is not that at which its stack was taken.
            visit(sample.location());
            Stack stack = sample.stack();
            for (int i = 0; i < stack.size(); i++) {
                visit(stack.location(i));
            }
        }

        private void visit(Location location) {
            if (!seen.get(location.id())) {
                seen.set(location.id());
                add(location);
            }
        }

        private void add(Location location) {
            List<Frame.Code> frames = Frame.at(location, inline || readsLines);
            if (readsLines) {
                // Here, the line tables are read on all threads.
                location.source(0);
            }
            for (int depth = inline ? 0 : frames.size() - 1; depth < frames.size(); depth++) {
                found.accept(new Row(ids.ofFrame(location, frames.size() - 1 - depth), frames.get(depth)));
            }
        }
    }
}
