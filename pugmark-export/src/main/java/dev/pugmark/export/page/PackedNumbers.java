package dev.pugmark.export.page;

import dev.pugmark.base.text.Json;
import dev.pugmark.base.text.TextBuffer;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;

/** The long lists of numbers in a page: signed varints, all compressed together. data.js reads them. */
final class PackedNumbers {
    /** Gives the values of a column, in order, once each. */
    interface Values {
        long at(int index);
    }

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
            long step = value - before;
            before = asSteps ? value : 0;
            int size = pending.length();
            offset += pending.varint(step << 1 ^ step >> 63).length() - size;
            pending.flushIfLarge(out);
        }
        return Json.object("count", length, "at", start, "steps", asSteps);
    }

    /** Ends the columns. */
    byte[] toBase64() {
        pending.flushTo(out);
        try {
            out.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            deflater.end();
        }
        return Base64.getEncoder().encode(packed.toByteArray());
    }
}
