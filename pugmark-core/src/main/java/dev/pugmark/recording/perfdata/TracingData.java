package dev.pugmark.recording.perfdata;

import dev.pugmark.base.bytes.Cursor;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the copy of tracefs's format files that a recording of tracepoints carries. */
final class TracingData {
    private static final int MAGIC_SIZE = 10;
    private static final Pattern FIELD = Pattern.compile(
            "\\s*field:([^;]*?)(\\w++)((?:\\[[^;]*])?);\\s*offset:(\\d{1,9});\\s*size:(\\d{1,9});(?:\\s*signed:(\\d);)?\\s*");
    private static final int LONGEST_FIELD_LINE = 1024;

    private TracingData() {}

    /** The tracepoints by their id, which is the attr's config. */
    static Map<Long, Tracepoint> read(Cursor start) {
        start.skip(MAGIC_SIZE);
        start.skipString();
        ByteOrder order = start.u8() == 0 ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN;
        Cursor in = start.bytes().withOrder(order).cursor(start.position());
        in.skip(5); // The size of a long, and of a page.
        for (int header = 0; header < 2; header++) {
            in.skipString();
            in.skip(in.i64());
        }
        Map<Long, Tracepoint> tracepoints = new HashMap<>();
        readSystem(in, "ftrace", tracepoints);
        for (int systems = in.checkedCount(in.u32(), 5); systems > 0; systems--) {
            readSystem(in, in.string(), tracepoints);
        }
        return tracepoints;
    }

    private static void readSystem(Cursor in, String system, Map<Long, Tracepoint> tracepoints) {
        for (int left = in.checkedCount(in.u32(), 8); left > 0; left--) {
            Tracepoint tracepoint = parse(system, in.slice(in.i64()).string(0));
            tracepoints.put(tracepoint.id(), tracepoint);
        }
    }

    private static Tracepoint parse(String system, String format) {
        int printAt = format.indexOf("\nprint fmt: ");
        String name = "";
        long id = -1;
        List<Tracepoint.Field> fields = new ArrayList<>();
        for (String line : format.substring(0, printAt < 0 ? format.length() : printAt)
                .lines()
                .toList()) {
            Matcher field = FIELD.matcher(line);
            if (line.startsWith("name: ")) {
                name = line.substring("name: ".length());
            } else if (line.matches("ID: \\d{1,18}")) {
                id = Long.parseLong(line.substring("ID: ".length()));
            } else if (line.length() <= LONGEST_FIELD_LINE && field.matches()) {
                fields.add(new Tracepoint.Field(
                        field.group(2),
                        field.group(1).strip() + field.group(3),
                        Integer.parseInt(field.group(4)),
                        Integer.parseInt(field.group(5)),
                        "1".equals(field.group(6))));
            }
        }
        String print = printAt < 0
                ? ""
                : format.substring(printAt + "\nprint fmt: ".length()).strip();
        return new Tracepoint(id, system, name, List.copyOf(fields), print);
    }
}
