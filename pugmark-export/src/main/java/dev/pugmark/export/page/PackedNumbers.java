package dev.pugmark.export.page;

import dev.pugmark.base.text.Json;
import dev.pugmark.base.text.TextBuffer;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;

/** The long lists of numbers in a page: signed varints, all compressed together. data.js reads them. */
final class PackedNumbers {
    /** Gives the values of a column, in order, once each. */
    interface Values {
        long at(int index);
    }

    /** A very long column, which is packed as its values come. */
    static final class Growing {
        private final boolean asSteps;
        private final List<byte[]> pieces = new ArrayList<>();
        private final TextBuffer last = new TextBuffer();
        private long before;
        private int size;

        Growing(boolean asSteps) {
            this.asSteps = asSteps;
        }

        void add(long value) {
            put(value - before, last);
            before = asSteps ? value : 0;
            size++;
            if (last.length() >= 1 << 16) {
                pieces.add(last.toBytes());
                last.clear();
            }
        }

        int size() {
            return size;
        }
    }

    /** A multiple of 3, which needs no padding. */
    private static final int BASE64_STEP = 3 << 16;

    private final ByteArrayOutputStream packed = new ByteArrayOutputStream();
    private final Deflater deflater = new Deflater(Deflater.BEST_SPEED);
    private final OutputStream out = new DeflaterOutputStream(packed, deflater, 1 << 16);
    private final TextBuffer pending = new TextBuffer();
    private long offset;

    /** Returns what stands for the column in the page's JSON. One whose values are all equal takes no room. */
    Object add(int length, Values values) {
        return add(length, values, false);
    }

    /** For values that lie close to the one before. */
    Object addSteps(int length, Values values) {
        return add(length, values, true);
    }

    Object add(IntArrayList values) {
        return add(values.size(), values::getInt);
    }

    /** The column must not be used again. */
    Object add(Growing column) {
        long start = offset;
        column.pieces.add(column.last.toBytes());
        for (byte[] piece : column.pieces) {
            pending.put(piece).flushIfLarge(out);
            offset += piece.length;
        }
        column.pieces.clear();
        return Json.object("count", column.size, "at", start, "steps", column.asSteps);
    }

    private static void put(long value, TextBuffer bytes) {
        bytes.varint(value << 1 ^ value >> 63);
    }

    private Object add(int length, Values values, boolean asSteps) {
        long first = length == 0 ? 0 : values.at(0);
        int same = Math.min(1, length);
        while (same < length && values.at(same) == first) {
            same++;
        }
        if (same == length) {
            return Json.object("count", length, "value", first);
        }
        long start = offset;
        long before = 0;
        for (int i = 0; i < length; i++) {
            long value = values.at(i);
            int size = pending.length();
            put(value - before, pending);
            before = asSteps ? value : 0;
            offset += pending.length() - size;
            pending.flushIfLarge(out);
        }
        return Json.object("count", length, "at", start, "steps", asSteps);
    }

    /** Ends the columns. */
    void writeBase64(OutputStream page) {
        pending.flushTo(out);
        try {
            out.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            deflater.end();
        }
        byte[] bytes = packed.toByteArray();
        for (int at = 0; at < bytes.length; at += BASE64_STEP) {
            byte[] piece = Arrays.copyOfRange(bytes, at, Math.min(bytes.length, at + BASE64_STEP));
            pending.put(Base64.getEncoder().encode(piece)).flushTo(page);
        }
    }
}
