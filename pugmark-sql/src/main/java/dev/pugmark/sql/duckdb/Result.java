package dev.pugmark.sql.duckdb;

import java.math.BigInteger;
import java.sql.*;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.duckdb.DuckDBStruct;
import org.jspecify.annotations.Nullable;

/** A query's rows as plain values: null, numbers, booleans, addresses, text, lists and maps. */
final class Result {
    private static final String ADDRESS_TYPE = "UBIGINT";

    record Address(long bits) {
        @Override
        public String toString() {
            return "0x" + Long.toHexString(bits);
        }
    }

    private final ResultSet rows;
    private final List<String> names = new ArrayList<>();
    private final List<String> types = new ArrayList<>();

    Result(ResultSet rows) throws SQLException {
        this.rows = rows;
        ResultSetMetaData columns = rows.getMetaData();
        for (int i = 1; i <= columns.getColumnCount(); i++) {
            names.add(columns.getColumnLabel(i));
            types.add(columns.getColumnTypeName(i));
        }
    }

    List<String> names() {
        return names;
    }

    /** Null at the end. */
    @Nullable
    Object @Nullable [] next() throws SQLException {
        if (!rows.next()) {
            return null;
        }
        @Nullable Object[] row = new Object[names.size()];
        for (int i = 0; i < row.length; i++) {
            row[i] = plain(rows.getObject(i + 1), types.get(i));
        }
        return row;
    }

    private static @Nullable Object plain(@Nullable Object value, String type) throws SQLException {
        if (value instanceof BigInteger number && type.equals(ADDRESS_TYPE)) {
            return new Address(number.longValue());
        } else if (value == null || value instanceof String || value instanceof Number || value instanceof Boolean) {
            return value;
        } else if (value instanceof Array array) {
            List<@Nullable Object> items = new ArrayList<>();
            String itemType = type.endsWith("]") ? type.substring(0, type.lastIndexOf('[')) : "";
            for (Object item : (Object[]) array.getArray()) {
                items.add(plain(item, itemType));
            }
            return items;
        } else if (value instanceof DuckDBStruct struct) {
            return members(struct.getMap(), type);
        } else if (value instanceof Map<?, ?> map) {
            return members(map, type);
        } else if (value instanceof Blob blob) {
            return HexFormat.of().formatHex(blob.getBytes(1, (int) blob.length()));
        }
        return value.toString();
    }

    /** The driver gives the members' types only as a part of the whole type's name. */
    private static Map<String, @Nullable Object> members(Map<?, ?> map, String type) throws SQLException {
        Map<String, @Nullable Object> members = new LinkedHashMap<>();
        String keyType = type.startsWith("MAP(" + ADDRESS_TYPE + ",") ? ADDRESS_TYPE : "";
        for (Map.Entry<?, ?> entry : map.entrySet()) {
            String declaration = Pattern.quote(String.valueOf(entry.getKey())) + "\"? " + ADDRESS_TYPE + "[,)].*";
            boolean isAddress = entry.getValue() instanceof BigInteger
                    && (type.startsWith("MAP(")
                            ? type.endsWith(" " + ADDRESS_TYPE + ")")
                            : type.matches(".*[( \"]" + declaration));
            members.put(
                    String.valueOf(plain(entry.getKey(), keyType)),
                    plain(entry.getValue(), isAddress ? ADDRESS_TYPE : ""));
        }
        return members;
    }
}
