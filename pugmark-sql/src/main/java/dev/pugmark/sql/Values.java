package dev.pugmark.sql;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One column of a batch of {@link Rows}. */
public final class Values {
    private static final long[] NO_NUMBERS = {};
    private static final byte[][] NO_TEXTS = {};

    private final Type type;
    private final Utf8Cache utf8;
    private final boolean[] present = new boolean[Rows.CAPACITY];
    private final long[] numbers;
    private final byte[] @Nullable [] texts;
    private int row;

    Values(Type type, Utf8Cache utf8) {
        this.type = type;
        this.utf8 = utf8;
        numbers = type == Type.TEXT ? NO_NUMBERS : new long[Rows.CAPACITY];
        texts = type == Type.TEXT ? new byte[Rows.CAPACITY][] : NO_TEXTS;
    }

    public Type type() {
        return type;
    }

    public boolean isAbsent(int index) {
        return !present[index];
    }

    /** For every type but text. True is 1. */
    public long number(int index) {
        return numbers[index];
    }

    /** In UTF-8, and not to be changed: equal texts share one array. */
    public byte[] text(int index) {
        return requireNonNull(texts)[index];
    }

    /** The first {@code count} texts, with null for those that are absent. */
    public byte[][] texts(int count) {
        return Arrays.copyOf(requireNonNull(texts), count);
    }

    /** The size of what {@link #save} writes. */
    int savedSize(int count) {
        int size = count;
        for (int i = 0; i < count; i++) {
            if (present[i]) {
                size += type == Type.TEXT ? Integer.BYTES + text(i).length : Long.BYTES;
            }
        }
        return size;
    }

    void save(int count, ByteBuffer out) {
        for (int i = 0; i < count; i++) {
            out.put((byte) (present[i] ? 1 : 0));
            if (present[i] && type == Type.TEXT) {
                out.putInt(text(i).length).put(text(i));
            } else if (present[i]) {
                out.putLong(numbers[i]);
            }
        }
    }

    void load(int count, ByteBuffer in) {
        for (int i = 0; i < count; i++) {
            present[i] = in.get() != 0;
            if (present[i] && type == Type.TEXT) {
                requireNonNull(texts)[i] = new byte[in.getInt()];
                in.get(text(i));
            } else if (present[i]) {
                numbers[i] = in.getLong();
            }
        }
    }

    void moveTo(int index) {
        row = index;
    }

    void set(long value) {
        numbers[row] = value;
        present[row] = true;
    }

    void set(boolean value) {
        set(value ? 1 : 0);
    }

    void setIf(boolean isKnown, long value) {
        numbers[row] = value;
        present[row] = isKnown;
    }

    void setUnless(long unknown, long value) {
        setIf(value != unknown, value);
    }

    void set(@Nullable String text) {
        if (text != null) {
            requireNonNull(texts)[row] = utf8.of(text);
            present[row] = true;
        }
    }
}
