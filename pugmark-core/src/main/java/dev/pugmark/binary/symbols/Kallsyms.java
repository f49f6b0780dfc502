package dev.pugmark.binary.symbols;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.bytes.UnpackCache;
import java.util.stream.IntStream;

/** The text of {@code /proc/kallsyms} or a {@code System.map}: a line has an address, a type, a name and maybe a module. */
public final class Kallsyms {
    /** No size is given, so a symbol runs to the next. The last one of a stretch must not run on for ever. */
    static final long LONGEST_SYMBOL = 1 << 20;

    private static final int WORTH_CACHING = 1 << 20;

    private final long[] addresses;
    private final int[] places;
    /** Most names are never asked for, so they are not strings yet. */
    private final String words;

    private final SymbolTable table;

    public Kallsyms(Bytes text) {
        this(MappedFile.of(text));
    }

    public Kallsyms(MappedFile file) {
        this(KallsymsText.read(file));
    }

    private Kallsyms(KallsymsText.Lines lines) {
        addresses = lines.addresses();
        places = lines.places();
        words = lines.words();
        SymbolTable.Builder builder = new SymbolTable.Builder();
        builder.expect(places.length);
        builder.namesFrom(at -> words.substring(at, words.indexOf(' ', at)));
        for (int line = 0; line < places.length; line++) {
            char type = words.charAt(places[line]);
            if ((isFunction(type) || type == 'd' || type == 'b' || type == 'r')
                    && words.charAt(places[line] + 1) != '$') {
                // Of several names for one address perf prints the last, so the rank grows with the place in the file.
                builder.add(addresses[line], LONGEST_SYMBOL, 16 * line, places[line] + 1);
            }
        }
        table = builder.build();
    }

    /** For a file that is likely to be read again. A kernel's text takes a cold JVM a tenth of a second to read. */
    public static Kallsyms throughCache(MappedFile file) {
        Bytes packed = file.size() < WORTH_CACHING
                ? null
                : UnpackCache.derive(
                        file,
                        KallsymsText.Lines.FORM,
                        () -> KallsymsText.read(file).pack());
        return packed == null ? new Kallsyms(file) : new Kallsyms(KallsymsText.Lines.unpack(packed));
    }

    /** Empty if the addresses were hidden, as they are from ordinary users. */
    public SymbolTable table() {
        return table;
    }

    /** Whether a module, named as {@code [ext4]}, has a symbol in {@code [start, end)}. */
    public boolean hasModule(String module, long start, long end) {
        for (int line = 0; line < places.length; line++) {
            if (Long.compareUnsigned(addresses[line] - start, end - start) < 0
                    && moduleOf(line).equals(module)) {
                return true;
            }
        }
        return false;
    }

    /** The sorted addresses of the symbols in modules, BPF programs and trampolines. */
    public long[] loadedAddresses(boolean onlyFunctions) {
        return IntStream.range(0, places.length)
                .filter(line -> !moduleOf(line).isEmpty() && (!onlyFunctions || isFunction(words.charAt(places[line]))))
                .mapToLong(line -> addresses[line])
                .sorted()
                .distinct()
                .toArray();
    }

    private String moduleOf(int line) {
        int end = (line + 1 < places.length ? places[line + 1] : words.length()) - 1;
        return words.substring(words.lastIndexOf(' ', end - 1) + 1, end);
    }

    private static boolean isFunction(char type) {
        return type == 't' || type == 'w';
    }
}
