package dev.pugmark.recording.perfdata;

import dev.pugmark.base.bytes.Bytes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The kernel's description of a tracepoint: its fields, and the C expression that prints them. */
public record Tracepoint(long id, String system, String name, List<Field> fields, String printFormat) {
    /**
     * One field of the raw data.
     *
     * @param type the C type, with {@code __data_loc} or {@code __rel_loc} before it and array bounds after it
     */
    public record Field(String name, String type, int offset, int size, boolean signed) {}

    public @Nullable Field field(String fieldName) {
        for (int i = 0; i < fields.size(); i++) {
            if (fields.get(i).name.equals(fieldName)) {
                return fields.get(i);
            }
        }
        return null;
    }

    /** A field of 4 or 8 bytes; -1 if the data has no such number. */
    public long number(String fieldName, Bytes raw) {
        Field field = field(fieldName);
        return field != null
                        && (field.size == Integer.BYTES || field.size == Long.BYTES)
                        && raw.contains(field.offset, field.size)
                ? raw.unsigned(field.offset, field.size)
                : -1;
    }
}
