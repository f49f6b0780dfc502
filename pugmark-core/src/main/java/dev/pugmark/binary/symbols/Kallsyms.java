package dev.pugmark.binary.symbols;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.bytes.HeapLimit;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.bytes.TextFiles;
import java.io.IOException;
import java.io.Reader;
import java.util.ArrayList;
import java.util.List;

/** The text of {@code /proc/kallsyms} or a {@code System.map}: a line has an address, a type, a name and maybe a module. */
public final class Kallsyms {
    /** No size is given, so a symbol runs to the next. The last one of a stretch must not run on for ever. */
    static final long LONGEST_SYMBOL = 1 << 20;

    private static final int SHORT_LINE = 40;

    /** For each ASCII character, its value as a hex digit, or -1. */
    private static final byte[] DIGITS = new byte[128];

    static {
        for (int i = 0; i < DIGITS.length; i++) {
            DIGITS[i] = (byte) Character.digit(i, 16);
        }
    }

    private record Loaded(long address, boolean isFunction, String module) {}

    private final List<Loaded> loaded = new ArrayList<>();
    /** Each ends in a space. Most are never asked for, so they are not strings yet. */
    private final StringBuilder names = new StringBuilder();

    private final SymbolTable table;

    public Kallsyms(Bytes text) {
        this(MappedFile.of(text));
    }

    /** Any blanks may part the fields, and a line may be indented or quoted. Lines of another shape are skipped. */
    public Kallsyms(MappedFile file) {
        SymbolTable.Builder builder = new SymbolTable.Builder();
        builder.expect((int) Math.min(file.size() / SHORT_LINE, 1 << 20));
        builder.namesFrom(at -> names.substring(at, names.indexOf(" ", at)));
        char[] block = new char[1 << 16];
        try (Reader in = TextFiles.open(file)) {
            int held = 0;
            for (int count; (count = in.read(block, held, block.length - held)) >= 0; ) {
                held = readLines(block, held + count, builder);
                // A growing table, and the names.
                HeapLimit.SYMBOLS.check(2L * builder.size() + names.length() / 32, file.name(), 0);
            }
            readLine(block, 0, held, builder);
        } catch (IOException e) {
            throw Failures.of("cannot read " + file.name(), e);
        }
        table = builder.build();
    }

    /** Empty if the addresses were hidden, as they are from ordinary users. */
    public SymbolTable table() {
        return table;
    }

    /** Whether a module, named as {@code [ext4]}, has a symbol in {@code [start, end)}. */
    public boolean hasModule(String module, long start, long end) {
        for (Loaded symbol : loaded) {
            if (Long.compareUnsigned(symbol.address - start, end - start) < 0 && symbol.module.equals(module)) {
                return true;
            }
        }
        return false;
    }

    /** The sorted addresses of the symbols in modules, BPF programs and trampolines. */
    public long[] loadedAddresses(boolean onlyFunctions) {
        return loaded.stream()
                .filter(symbol -> symbol.isFunction || !onlyFunctions)
                .mapToLong(Loaded::address)
                .sorted()
                .distinct()
                .toArray();
    }

    /** Moves the unfinished last line to the front, and returns its length. One that fills the block is dropped. */
    private int readLines(char[] block, int count, SymbolTable.Builder builder) {
        int start = 0;
        for (int at = 0; at < count; at++) {
            char c = block[at];
            if (c <= '\r' && (c == '\n' || c == '\r')) {
                readLine(block, start, at, builder);
                start = at + 1;
            }
        }
        System.arraycopy(block, start, block, 0, count - start);
        return (count - start) % block.length;
    }

    private void readLine(char[] text, int from, int limit, SymbolTable.Builder builder) {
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
        int kind = text[type] | 0x20;
        boolean isFunction = kind == 't' || kind == 'w';
        int module = afterBlanks(text, nameEnd, limit);
        if (module < limit && text[module] == '[') {
            loaded.add(
                    new Loaded(address, isFunction, new String(text, module, afterWord(text, module, limit) - module)));
            HeapLimit.SYMBOLS.check(loaded.size());
        }
        if ((isFunction || kind == 'd' || kind == 'b' || kind == 'r') && text[name] != '$') {
            // Of several names for one address perf prints the last, so the rank grows with the place in the file.
            builder.add(address, LONGEST_SYMBOL, 16 * builder.size(), names.length());
            names.append(text, name, nameEnd - name).append(' ');
        }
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
