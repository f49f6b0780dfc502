package dev.pugmark.sql.duckdb;

import dev.pugmark.sql.Column;
import dev.pugmark.sql.Rows;
import dev.pugmark.sql.Table;
import dev.pugmark.sql.Type;
import dev.pugmark.sql.Values;
import java.sql.*;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.StringJoiner;
import org.duckdb.*;

/** Gives DuckDB the rows of one table. It tells us which columns a query needs. */
final class TableFunction implements DuckDBTableFunction<Table, Scans.Series, Object> {
    private final Table table;
    private final Scans scans;

    TableFunction(Table table, Scans scans) {
        this.table = table;
        this.scans = scans;
    }

    /** Gives the query that reads the table. */
    String register(Connection connection) throws SQLException {
        String name = "pugmark_" + table.sqlName();
        try (DuckDBTableFunctionBuilder builder = DuckDBFunctions.tableFunction()) {
            builder.withName(name).withProjectionPushdown().withFunction(this).register(connection);
        }
        StringJoiner select = new StringJoiner(", ", "SELECT ", " FROM " + name + "()");
        for (Column column : table.columns()) {
            select.add(column.type() == Type.ADDRESS ? asUnsigned(column.name()) : column.name());
        }
        return select.toString();
    }

    /** The driver takes an unsigned number only as a BigInteger, so the bits cross as a signed one. */
    private static String asUnsigned(String column) {
        return "(" + column + " & 9223372036854775807)::UBIGINT | ((" + column
                + " < 0)::UBIGINT << 62) * 2::UBIGINT AS " + column;
    }

    @Override
    public Table bind(DuckDBTableFunctionBindInfo info) {
        for (Column column : table.columns()) {
            info.addResultColumn(
                    column.name(),
                    switch (column.type()) {
                        case INTEGER -> DuckDBColumnType.INTEGER;
                        case BIGINT, ADDRESS -> DuckDBColumnType.BIGINT;
                        case BOOLEAN -> DuckDBColumnType.BOOLEAN;
                        case TEXT -> DuckDBColumnType.VARCHAR;
                    });
        }
        info.setCardinality(typicalRows() * scans.recordingCount(), false);
        return table;
    }

    /** A join keeps its smaller side in memory, and without these the planner takes all tables to be alike. */
    private long typicalRows() {
        return switch (table) {
            case RECORDINGS -> 1;
            case MAPPINGS -> 1_000;
            case FRAMES -> 10_000;
            case STACKS, SWITCHES, WAITS -> 100_000;
            case SAMPLES, CALLS, BRANCHES -> 1_000_000;
        };
    }

    @Override
    public Scans.Series init(DuckDBTableFunctionInitInfo info) {
        int[] columns = new int[(int) info.getColumnCount()];
        Arrays.setAll(columns, i -> Math.max(0, (int) info.getColumnIndex(i)));
        // One reader keeps the rows in order. The scans have threads of their own.
        info.setMaxThreads(1);
        return scans.begin(table, columns);
    }

    @Override
    public long apply(DuckDBTableFunctionCallInfo call, DuckDBDataChunkWriter chunk) {
        Scans.Series series = call.getInitData();
        Rows rows = series.next();
        if (rows == null) {
            return 0;
        }
        for (int i = 0; i < rows.columns().size(); i++) {
            copy(rows.columns().get(i), rows.size(), chunk.vector(i));
        }
        return rows.size();
    }

    private static void copy(Values values, int count, DuckDBWritableVector vector) {
        Type type = values.type();
        if (type == Type.TEXT) {
            vector.setStringUtf8Batch(0, values.texts(count));
            return;
        }
        for (int row = 0; row < count; row++) {
            if (values.isAbsent(row)) {
                vector.setNull(row);
            } else if (type == Type.INTEGER) {
                vector.setInt(row, (int) values.number(row));
            } else if (type == Type.BOOLEAN) {
                vector.setBoolean(row, values.number(row) != 0);
            } else {
                vector.setLong(row, values.number(row));
            }
        }
    }
}
