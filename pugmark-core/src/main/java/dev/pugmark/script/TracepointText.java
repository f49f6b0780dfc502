package dev.pugmark.script;

import dev.pugmark.bytes.Bytes;
import dev.pugmark.model.TextBuffer;
import dev.pugmark.perfdata.Tracepoint;
import java.util.HexFormat;

/** A tracepoint's data as {@code name=value} pairs. */
final class TracepointText {
    private TracepointText() {}

    static void print(Tracepoint tracepoint, Bytes raw, TextBuffer out) {
        String separator = "";
        for (Tracepoint.Field field : tracepoint.fields()) {
            if (!field.name().startsWith("common_") && raw.contains(field.offset(), field.size())) {
                out.put(separator).name(field.name()).put('=').name(value(field, raw));
                separator = " ";
            }
        }
    }

    private static String value(Tracepoint.Field field, Bytes raw) {
        Bytes data = raw.slice(field.offset(), field.size());
        boolean relative = field.type().startsWith("__rel_loc");
        if ((relative || field.type().startsWith("__data_loc")) && field.size() == 4) {
            int start = (data.i32(0) & 0xffff) + (relative ? field.offset() + 4 : 0);
            data = raw.contains(start, data.i32(0) >>> 16) ? raw.slice(start, data.i32(0) >>> 16) : Bytes.EMPTY;
        } else if (!field.type().contains("[") && Integer.bitCount(field.size()) == 1 && field.size() <= 8) {
            long number = data.unsigned(0, field.size());
            int unused = 64 - 8 * field.size();
            return field.type().contains("*")
                    ? "0x" + Long.toHexString(number)
                    : field.signed() ? Long.toString(number << unused >> unused) : Long.toUnsignedString(number);
        }
        return field.type().contains("char")
                ? data.string(0)
                : HexFormat.of().formatHex(data.toArray(0, data.length()));
    }
}
