package dev.pugmark.sql;

import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.state.Task;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** A table's columns, each with the code that takes its value from a row of type {@code R}. */
final class Columns<R> {
    interface Cell<R> {
        /** Sets the value of the present row, or leaves it absent. */
        void fill(R row, Values out);
    }

    /** The place of {@code recording_id}. A count of rows asks for the first column, so it must be a cheap one. */
    static final int RECORDING_ID = 0;

    private final List<Column> columns = new ArrayList<>();
    private final List<Cell<R>> cells = new ArrayList<>();

    Columns() {
        // The writer knows the recording; a row does not.
        add("recording_id", Type.BIGINT, (_, _) -> {});
    }

    Columns<R> add(String name, Type type, Cell<R> cell) {
        columns.add(new Column(name, type));
        cells.add(cell);
        return this;
    }

    Columns<R> addThread(Function<R, Task> task) {
        return add(
                        "pid",
                        Type.INTEGER,
                        (row, out) -> out.setUnless(-1, task.apply(row).pid()))
                .add(
                        "tid",
                        Type.INTEGER,
                        (row, out) -> out.setUnless(-1, task.apply(row).tid()))
                .add("comm", Type.TEXT, (row, out) -> out.set(task.apply(row).comm()));
    }

    Columns<R> addBinary(Function<R, Image> image) {
        return add("dso", Type.TEXT, (row, out) -> out.set(image.apply(row).shortName()))
                .add("build_id", Type.TEXT, (row, out) -> out.set(ContentIds.buildIdOf(image.apply(row))));
    }

    List<Column> list() {
        return List.copyOf(columns);
    }

    Cell<R> cell(int index) {
        return cells.get(index);
    }
}
