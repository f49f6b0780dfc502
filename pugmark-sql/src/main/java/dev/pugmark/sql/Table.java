package dev.pugmark.sql;

import dev.pugmark.PugmarkException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The tables. The first column of each is {@code recording_id}. */
public enum Table {
    RECORDINGS(RecordingRows.COLUMNS, RecordingRows::read),
    SAMPLES(SampleRows.COLUMNS, SampleRows::read),
    STACKS(StackRows.COLUMNS, StackRows::read),
    FRAMES(FrameRows.COLUMNS, FrameRows::read),
    MAPPINGS(MappingRows.COLUMNS, MappingRows::read),
    SWITCHES(SwitchRows.COLUMNS, SwitchRows::read),
    WAITS(WaitRows.COLUMNS, WaitRows::read),
    CALLS(CallRows.COLUMNS, CallRows::read),
    BRANCHES(BranchRows.COLUMNS, BranchRows::read);

    @SuppressWarnings("ImmutableEnumChecker") // List.copyOf made it.
    private final List<Column> columns;

    @SuppressWarnings("ImmutableEnumChecker") // It is a static method.
    private final Function<Reading, Outcome> reader;

    Table(Columns<?> columns, Function<Reading, Outcome> reader) {
        this.columns = columns.list();
        this.reader = reader;
    }

    public static Table named(String name) {
        for (Table table : values()) {
            if (table.name().equalsIgnoreCase(name)) {
                return table;
            }
        }
        throw new PugmarkException("there is no table '" + name + "'; the tables are " + names());
    }

    /** All of them, parted by commas. */
    public static String names() {
        return Arrays.stream(values()).map(Table::sqlName).collect(Collectors.joining(", "));
    }

    public String sqlName() {
        return name().toLowerCase(Locale.ROOT);
    }

    public List<Column> columns() {
        return columns;
    }

    public List<String> columnNames() {
        return columns.stream().map(Column::name).toList();
    }

    /** The places of these columns in {@link #columns}. */
    public int[] indexesOf(String... names) {
        List<String> known = columnNames();
        int[] indexes = new int[names.length];
        for (int i = 0; i < names.length; i++) {
            indexes[i] = known.indexOf(names[i]);
            if (indexes[i] < 0) {
                throw new PugmarkException(
                        sqlName() + " has no column '" + names[i] + "'; it has " + String.join(", ", known));
            }
        }
        return indexes;
    }

    Outcome read(Reading reading) {
        return reader.apply(reading);
    }
}
