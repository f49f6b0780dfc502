package dev.pugmark.machine.identity;

/** The line of {@code /proc/PID/stat}. That of a task that has gone is empty, and then every field is. */
public final class TaskStat {
    // The fields' numbers in proc(5).
    public static final int STATE = 3;
    public static final int GROUP = 5;
    public static final int TERMINAL_GROUP = 8;
    public static final int SYSTEM_TIME = 15;
    static final int START_TIME = 22;

    /** The unit of its times. */
    static final long TICK_NANOS = 10_000_000;

    private final String[] fields;

    public TaskStat(String line) {
        // The name before them may hold anything.
        fields = line.substring(line.lastIndexOf(')') + 1).strip().split(" ", -1);
    }

    public String text(int field) {
        return field - STATE < fields.length ? fields[field - STATE] : "";
    }

    public long nanos(int field) {
        return text(field).isEmpty() ? 0 : Long.parseLong(text(field)) * TICK_NANOS;
    }
}
