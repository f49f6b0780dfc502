package dev.pugmark.binary.dwarf;

/** The values of one debugging information entry as they are stored, by {@link Attribute} slot. Reusable. */
final class Entry {
    private final int[] forms = new int[Attribute.COUNT];
    private final long[] values = new long[Attribute.COUNT];
    private int present;

    void clear() {
        present = 0;
    }

    void set(int attribute, int form, long value) {
        present |= 1 << attribute;
        forms[attribute] = form;
        values[attribute] = value;
    }

    boolean has(int attribute) {
        return (present & 1 << attribute) != 0;
    }

    int form(int attribute) {
        return has(attribute) ? forms[attribute] : Form.ABSENT;
    }

    /** 0 if the entry lacks the attribute. */
    long value(int attribute) {
        return has(attribute) ? values[attribute] : 0;
    }
}
