package dev.pugmark.recording.tracepoint;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.recording.perfdata.Tracepoint;
import java.util.LinkedHashMap;
import java.util.Map;

/** A tracepoint's data as named values, for outputs that keep their types. */
public final class TracepointFields {
    private TracepointFields() {}

    /** Numbers keep their sign and all their bits; pointers are text in hex. Fields that are cut off are left out. */
    public static Map<String, Object> of(Tracepoint tracepoint, Bytes raw) {
        Map<String, Object> values = new LinkedHashMap<>();
        for (Tracepoint.Field field : tracepoint.fields()) {
            if (!field.name().startsWith("common_") && raw.contains(field.offset(), field.size())) {
                Object value = TracepointText.valueOf(field, raw);
                if (value instanceof Long number && field.type().contains("*")) {
                    value = "0x" + Long.toHexString(number);
                } else if (value instanceof Long number && number < 0 && !field.signed()) {
                    value = new java.math.BigInteger(Long.toUnsignedString(number));
                }
                values.put(field.name(), value);
            }
        }
        return values;
    }
}
