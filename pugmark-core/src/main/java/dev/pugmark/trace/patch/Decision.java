package dev.pugmark.trace.patch;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.List;

/** One thing about a boot that the text of some sites hangs on. Its values are numbered, and 0 is the one that the file has. */
public final class Decision {
    public static final int OFF = 0;
    public static final int ON = 1;

    /** What sort of thing it is. */
    public enum Kind {
        /** A CPU feature or bug, or a mitigation that poses as one. */
        FEATURE,
        STATIC_KEY,
        STATIC_CALL,
        PARAVIRT_OP,
        /** A choice for a whole table. */
        MODE
    }

    public final int id;
    public final Kind kind;
    public final String name;

    /** A feature's number, or the link address of a key or a pointer. */
    public final long subject;

    private final List<String> values = new ArrayList<>();
    private final LongArrayList targets = new LongArrayList();
    private boolean isOpen;

    Decision(int id, Kind kind, String name, long subject) {
        this.id = id;
        this.kind = kind;
        this.name = name;
        this.subject = subject;
    }

    /** The number of a value, which is added if it is new. {@code target} is the link address that it stands for, or 0. */
    public int add(String value, long target) {
        int known = target == 0 ? values.indexOf(value) : targets.indexOf(target);
        if (known >= 0) {
            return known;
        }
        values.add(value);
        targets.add(target);
        return values.size() - 1;
    }

    /** Takes back the values from a number on. */
    public void truncate(int size) {
        values.subList(size, values.size()).clear();
        targets.size(size);
    }

    public int size() {
        return values.size();
    }

    public String value(int number) {
        return values.get(number);
    }

    /** -1 if it has no such value. */
    public int numberOf(String value) {
        return values.indexOf(value);
    }

    public long target(int number) {
        return targets.getLong(number);
    }

    /** Whether it can point to any function, so that no list of its values is complete. */
    public boolean isOpen() {
        return isOpen;
    }

    /** For a pointer whose values are all known after all. */
    public void close() {
        isOpen = false;
    }

    void open() {
        isOpen = true;
    }

    /** Whether it can change after boot. */
    public boolean isDynamic() {
        return kind == Kind.STATIC_KEY || kind == Kind.STATIC_CALL;
    }
}
