package dev.pugmark.binary.symbols;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.HeapLimit;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.bytes.TextFiles;
import java.util.ArrayList;
import java.util.List;

/** The text of {@code /proc/kallsyms} or a {@code System.map}: a line has an address, a type, a name and maybe a module. */
public final class Kallsyms {
    /** No size is given, so a symbol runs to the next. The last one of a stretch must not run on for ever. */
    static final long LONGEST_SYMBOL = 1 << 20;

    private static final int SHORT_LINE = 40;

    private record Loaded(long address, boolean isFunction, String module) {}

    private final List<Loaded> loaded = new ArrayList<>();
    private final SymbolTable table;

    public Kallsyms(Bytes text) {
        this(MappedFile.of(text));
    }

    /** Any blanks may part the fields, and a line may be indented or quoted. Lines of another shape are skipped. */
    public Kallsyms(MappedFile file) {
        List<String> names = new ArrayList<>();
        SymbolTable.Builder builder = new SymbolTable.Builder();
        builder.expect((int) Math.min(file.size() / SHORT_LINE, 1 << 20));
        builder.namesFrom(names::get);
        TextFiles.forEachLine(file, line -> {
            readLine(line, names, builder);
            HeapLimit.SYMBOLS.check(3L * builder.size(), file.name(), 0); // A growing table, and the names.
        });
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

    private void readLine(String line, List<String> names, SymbolTable.Builder builder) {
        char[] text = line.toCharArray();
        int start = 0;
        while (start < text.length && (text[start] <= ' ' || text[start] == '>')) {
            start++;
        }
        start += line.startsWith("0x", start) ? 2 : 0;
        long address = 0;
        int end = start;
        for (int digit; end < text.length && (digit = digitOf(text[end])) >= 0; end++) {
            address = address << 4 | digit;
        }
        int type = afterBlanks(text, end);
        int name = afterBlanks(text, type + 1);
        if (address == 0 || end - start > 16 || type == end || name == type + 1 || name >= text.length) {
            return;
        }
        int nameEnd = afterWord(text, name);
        int kind = text[type] | 0x20;
        boolean isFunction = kind == 't' || kind == 'w';
        int module = afterBlanks(text, nameEnd);
        if (module < text.length && text[module] == '[') {
            loaded.add(new Loaded(address, isFunction, line.substring(module, afterWord(text, module))));
        }
        if ((isFunction || kind == 'd' || kind == 'b' || kind == 'r') && text[name] != '$') {
            // Of several names for one address perf prints the last, so the rank grows with the place in the file.
            builder.add(address, LONGEST_SYMBOL, 16 * names.size(), names.size());
            names.add(line.substring(name, nameEnd));
        }
    }

    private static int digitOf(char c) {
        int lower = c | 0x20;
        return c >= '0' && c <= '9' ? c - '0' : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
    }

    private static int afterBlanks(char[] text, int from) {
        int at = from;
        while (at < text.length && text[at] <= ' ') {
            at++;
        }
        return at;
    }

    private static int afterWord(char[] text, int from) {
        int at = from;
        while (at < text.length && text[at] > ' ') {
            at++;
        }
        return at;
    }
}
