package dev.pugmark.symbols;

import dev.pugmark.bytes.Bytes;
import dev.pugmark.bytes.HeapLimit;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.HexFormat;

/** The text of {@code /proc/kallsyms} or a {@code System.map}: a line has an address, a type, a name and maybe a module. */
public final class Kallsyms {
    /** No size is given, so a symbol runs to the next. The last one of a stretch must not run on for ever. */
    static final long LONGEST_SYMBOL = 1 << 20;

    private static final int SHORT_LINE = 40;
    /** For each byte, its value as a hex digit, or -1. */
    private static final byte[] DIGITS = new byte[256];

    static {
        for (int i = 0; i < DIGITS.length; i++) {
            DIGITS[i] = (byte) (HexFormat.isHexDigit(i) ? HexFormat.fromHexDigit(i) : -1);
        }
    }

    private final Bytes text;
    private final SymbolTable table;

    public Kallsyms(Bytes text) {
        this.text = text;
        SymbolTable.Builder builder = new SymbolTable.Builder();
        builder.expect(Math.min(text.length() / SHORT_LINE, 1 << 20));
        builder.namesFrom(this::nameAt);
        byte[] block = new byte[1 << 16];
        int at = text.length() >= 3 && text.u8(0) == 0xef ? 3 : 0; // A byte order mark.
        while (at < text.length()) {
            int count = Math.min(block.length, text.length() - at);
            text.copyTo(at, block, 0, count);
            int used = readLines(block, count, at, at + count == text.length(), builder);
            at += used == 0 ? count : used;
            HeapLimit.SYMBOLS.check(2L * builder.size(), text.origin(), at); // A growing table needs twice the room.
        }
        table = builder.build();
    }

    /** Empty if the addresses were hidden, as they are from ordinary users. */
    public SymbolTable table() {
        return table;
    }

    /** Whether a module, named as {@code [ext4]}, has a symbol in {@code [start, end)}. */
    public boolean hasModule(String module, long start, long end) {
        for (int at = 0; at < text.length(); ) {
            int lineEnd = text.indexOf('\n', at, text.length());
            int nameEnd = lineEnd > at && text.u8(lineEnd - 1) == '\r' ? lineEnd - 1 : lineEnd;
            if (nameEnd - at > module.length()
                    && text.u8(nameEnd - 1) == ']'
                    && text.string(nameEnd - module.length(), module.length()).equals(module)) {
                String address = text.string(at, text.indexOf(' ', at, lineEnd) - at);
                if (address.matches("\\p{XDigit}{1,16}")
                        && Long.compareUnsigned(Long.parseUnsignedLong(address, 16) - start, end - start) < 0) {
                    return true;
                }
            }
            at = lineEnd + 1;
        }
        return false;
    }

    /** The sorted addresses of the symbols in modules, BPF programs and trampolines. */
    public long[] loadedAddresses(boolean onlyFunctions) {
        LongArrayList addresses = new LongArrayList();
        for (int at = 0, end; at < text.length(); at = end + 1) {
            end = text.indexOf('\n', at, text.length());
            int type = text.indexOf(' ', at, end) + 1;
            if (type < end && text.u8(end - 1) == ']' && (!onlyFunctions || "tTwW".indexOf(text.u8(type)) >= 0)) {
                addresses.add(HexFormat.fromHexDigitsToLong(text.string(at, type - 1 - at)));
            }
        }
        return addresses.longStream().sorted().distinct().toArray();
    }

    /** Returns how many bytes of the block were whole lines. */
    private static int readLines(byte[] block, int count, int base, boolean isLast, SymbolTable.Builder builder) {
        int start = 0;
        while (start < count) {
            int end = endOfLine(block, start, count);
            if (end == count && !isLast) {
                break;
            }
            readLine(block, start, end, base, builder);
            start = end + 1;
        }
        return Math.min(start, count);
    }

    private static int endOfLine(byte[] block, int start, int count) {
        int end = start;
        while (end < count && block[end] != '\n') {
            end++;
        }
        return end;
    }

    private static void readLine(byte[] block, int start, int end, int base, SymbolTable.Builder builder) {
        long address = 0;
        int at = start;
        for (int digit; at < end && (digit = DIGITS[block[at] & 0xff]) >= 0; at++) {
            address = address << 4 | digit;
        }
        if (address == 0 || at + 3 >= end || block[at] != ' ' || block[at + 2] != ' ' || block[at + 3] == '$') {
            return;
        }
        int lower = block[at + 1] | 0x20;
        if (lower == 't' || lower == 'w' || lower == 'd' || lower == 'b' || lower == 'r') {
            // Of several names for one address perf prints the last, so the rank grows with the place in the file.
            builder.add(address, LONGEST_SYMBOL, (base + start) & -16, base + at + 3);
        }
    }

    private String nameAt(int start) {
        int end = start;
        while (end < text.length() && text.u8(end) > ' ') {
            end++;
        }
        return text.string(start, end - start);
    }
}
