package dev.pugmark.binary.symbols;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.bytes.HeapLimit;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.bytes.TextFiles;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.io.IOException;
import java.io.Reader;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Reads the text of kallsyms. Any blanks may part the fields, and a line may be indented or quoted. Lines of another shape are skipped. */
final class KallsymsText {
    private static final int SHORT_LINE = 40;
    /** For each ASCII character, its value as a hex digit, or -1. */
    private static final byte[] DIGITS = new byte[128];

    static {
        for (int i = 0; i < DIGITS.length; i++) {
            DIGITS[i] = (byte) Character.digit(i, 16);
        }
    }

    /**
     * The lines, as columns.
     *
     * @param places where each line's part of {@code words} begins: its type in lower case, its name, a space, its module if it has one, a
     *     space
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Lines(long[] addresses, int[] places, String words) {
        /** Part of the name of {@link #pack}'s result in the cache, so it must change with that form. */
        static final int FORM = 1;

        byte[] pack() {
            byte[] text = words.getBytes(UTF_8);
            ByteBuffer out =
                    ByteBuffer.allocate(8 + 12 * places.length + text.length).order(ByteOrder.LITTLE_ENDIAN);
            out.putLong(places.length).asLongBuffer().put(addresses);
            out.position(8 + 8 * places.length).asIntBuffer().put(places);
            return out.position(8 + 12 * places.length).put(text).array();
        }

        static Lines unpack(Bytes packed) {
            int count = packed.cursor(8).checkedCount(packed.i64(0), 12);
            HeapLimit.SYMBOLS.check(2L * count + packed.length() / 32, packed.origin(), 0);
            long[] addresses = new long[count];
            int[] places = new int[count];
            packed.slice(8).asBuffer().asLongBuffer().get(addresses);
            packed.slice(8 + 8L * count).asBuffer().asIntBuffer().get(places);
            Bytes text = packed.slice(8 + 12L * count);
            return new Lines(addresses, places, new String(text.toArray(0, text.length()), UTF_8));
        }
    }

    private final LongArrayList addresses;
    private final IntArrayList places;
    private final StringBuilder words;

    private KallsymsText(int expected) {
        addresses = new LongArrayList(expected);
        places = new IntArrayList(expected);
        words = new StringBuilder(expected * (SHORT_LINE - 16));
    }

    static Lines read(MappedFile file) {
        KallsymsText lines = new KallsymsText((int) Math.min(file.size() / SHORT_LINE, 1 << 18));
        char[] block = new char[1 << 16];
        try (Reader in = TextFiles.open(file)) {
            int held = 0;
            for (int count; (count = in.read(block, held, block.length - held)) >= 0; ) {
                held = lines.readLines(block, held + count);
                // A growing table, and the names.
                HeapLimit.SYMBOLS.check(2L * lines.places.size() + lines.words.length() / 32, file.name(), 0);
            }
            lines.readLine(block, 0, held);
        } catch (IOException e) {
            throw Failures.of("cannot read " + file.name(), e);
        }
        return new Lines(lines.addresses.toLongArray(), lines.places.toIntArray(), lines.words.toString());
    }

    /** Moves the unfinished last line to the front, and returns its length. One that fills the block is dropped. */
    private int readLines(char[] block, int count) {
        int start = 0;
        for (int at = 0; at < count; at++) {
            char c = block[at];
            if (c <= '\r' && (c == '\n' || c == '\r')) {
                readLine(block, start, at);
                start = at + 1;
            }
        }
        System.arraycopy(block, start, block, 0, count - start);
        return (count - start) % block.length;
    }

    private void readLine(char[] text, int from, int limit) {
        int start = from;
        while (start < limit && (isBlank(text[start]) || text[start] == '>')) {
            start++;
        }
        start += start + 1 < limit && text[start] == '0' && text[start + 1] == 'x' ? 2 : 0;
        long address = 0;
        int end = start;
        for (int digit; end < limit && text[end] < DIGITS.length && (digit = DIGITS[text[end]]) >= 0; end++) {
            address = address << 4 | digit;
        }
        int type = afterBlanks(text, end, limit);
        int name = afterBlanks(text, type + 1, limit);
        if (address == 0 || end - start > 16 || type == end || name == type + 1 || name >= limit) {
            return;
        }
        int nameEnd = afterWord(text, name, limit);
        int module = afterBlanks(text, nameEnd, limit);
        int moduleEnd = module < limit && text[module] == '[' ? afterWord(text, module, limit) : module;
        addresses.add(address);
        places.add(words.length());
        words.append((char) (text[type] | 0x20))
                .append(text, name, nameEnd - name)
                .append(' ');
        if (moduleEnd > module) {
            words.append(text, module, moduleEnd - module);
        }
        words.append(' ');
    }

    private static boolean isBlank(char c) {
        return c <= ' ' || c == '\u00a0';
    }

    private static int afterBlanks(char[] text, int from, int limit) {
        int at = from;
        while (at < limit && isBlank(text[at])) {
            at++;
        }
        return at;
    }

    private static int afterWord(char[] text, int from, int limit) {
        int at = from;
        while (at < limit && !isBlank(text[at])) {
            at++;
        }
        return at;
    }
}
