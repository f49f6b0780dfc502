package dev.pugmark.spark;

import dev.pugmark.sql.Column;
import dev.pugmark.sql.Rows;
import dev.pugmark.sql.Table;
import dev.pugmark.sql.Type;
import dev.pugmark.sql.Values;
import java.math.BigInteger;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeRowWriter;
import org.apache.spark.sql.types.*;
import org.apache.spark.unsafe.types.UTF8String;

/** The schema in Spark's types, and rows in its memory format. */
final class SparkRows {
    /** Spark has no unsigned type. This is the one that it gives an address from our Parquet files. */
    private static final int ADDRESS_DIGITS = 20;

    private final UnsafeRowWriter writer;
    private final Decimal address = new Decimal();

    SparkRows(int columns) {
        writer = new UnsafeRowWriter(columns);
    }

    static StructType schemaOf(Table table) {
        StructType schema = new StructType();
        for (Column column : table.columns()) {
            schema = schema.add(
                    column.name(),
                    switch (column.type()) {
                        case INTEGER -> DataTypes.IntegerType;
                        case BIGINT -> DataTypes.LongType;
                        case ADDRESS -> DataTypes.createDecimalType(ADDRESS_DIGITS, 0);
                        case BOOLEAN -> DataTypes.BooleanType;
                        case TEXT -> DataTypes.StringType;
                    });
        }
        return schema;
    }

    /** Valid until the next call. */
    InternalRow get(Rows rows, int row) {
        writer.reset();
        writer.zeroOutNullBytes();
        for (int i = 0; i < rows.columns().size(); i++) {
            write(i, rows.columns().get(i), row);
        }
        return writer.getRow();
    }

    private void write(int column, Values values, int row) {
        if (values.isAbsent(row) && values.type() != Type.ADDRESS) {
            writer.setNullAt(column);
            return;
        }
        switch (values.type()) {
            case INTEGER -> writer.write(column, (int) values.number(row));
            case BIGINT -> writer.write(column, values.number(row));
            case BOOLEAN -> writer.write(column, values.number(row) != 0);
            case TEXT -> writer.write(column, UTF8String.fromBytes(values.text(row)));
            // A wide decimal has its room even when it is absent.
            case ADDRESS ->
                writer.write(column, values.isAbsent(row) ? null : unsigned(values.number(row)), ADDRESS_DIGITS, 0);
        }
    }

    private Decimal unsigned(long bits) {
        return bits >= 0
                ? address.set(bits)
                : address.set(BigInteger.valueOf(bits & Long.MAX_VALUE).setBit(Long.SIZE - 1));
    }
}
