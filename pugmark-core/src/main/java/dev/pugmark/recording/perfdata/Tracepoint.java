package dev.pugmark.recording.perfdata;

import java.util.List;

/** The kernel's description of a tracepoint: its fields, and the C expression that prints them. */
public record Tracepoint(long id, String system, String name, List<Field> fields, String printFormat) {
    /**
     * One field of the raw data.
     *
     * @param type the C type, with {@code __data_loc} or {@code __rel_loc} before it and array bounds after it
     */
    public record Field(String name, String type, int offset, int size, boolean signed) {}
}
