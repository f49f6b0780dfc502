package dev.pugmark.linux.host;

import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.MmapRecord;
import java.util.ArrayList;
import java.util.List;

/** Reads the text of /proc/PID/maps. */
public final class ProcessMaps {
    private static final int MAP_SHARED = 1;
    private static final int MAP_PRIVATE = 2;

    private ProcessMaps() {}

    /** The mappings of code, and with {@code withData} all that can be read. */
    public static List<MmapRecord> parse(int pid, String text, boolean withData) {
        List<MmapRecord> mappings = new ArrayList<>();
        for (String line : text.split("\n", -1)) {
            String[] fields = line.split(" ", 6);
            if (fields.length >= 5 && (fields[1].charAt(2) == 'x' || (withData && fields[1].charAt(0) == 'r'))) {
                mappings.add(mapping(pid, fields));
            }
        }
        return mappings;
    }

    /** The fields are: range, permissions, offset, device, inode, path. */
    private static MmapRecord mapping(int pid, String[] fields) {
        int dash = fields[0].indexOf('-');
        long start = Long.parseUnsignedLong(fields[0], 0, dash, 16);
        long end = Long.parseUnsignedLong(fields[0].substring(dash + 1), 16);
        String rights = fields[1];
        String[] device = fields[3].split(":", -1);
        return new MmapRecord(
                Misc.USER,
                pid,
                pid,
                start,
                end - start,
                Long.parseUnsignedLong(fields[2], 16),
                null,
                Long.parseLong(device[0], 16) << 32 | Long.parseLong(device[1], 16),
                Long.parseUnsignedLong(fields[4]),
                0,
                0,
                (rights.charAt(0) == 'r' ? MmapRecord.READ : 0)
                        | (rights.charAt(1) == 'w' ? MmapRecord.WRITE : 0)
                        | (rights.charAt(2) == 'x' ? MmapRecord.EXECUTE : 0),
                rights.charAt(3) == 's' ? MAP_SHARED : MAP_PRIVATE,
                fields.length < 6 || fields[5].isBlank() ? "//anon" : fields[5].stripLeading());
    }
}
