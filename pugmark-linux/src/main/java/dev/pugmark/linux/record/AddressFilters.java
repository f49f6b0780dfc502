package dev.pugmark.linux.record;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.binary.elf.Segment;
import dev.pugmark.binary.symbols.ElfSymbols;
import dev.pugmark.binary.symbols.Kallsyms;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.binary.symbols.SymbolTable;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.event.Pmu;
import dev.pugmark.linux.host.KernelFiles;
import java.io.IOException;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns address filters, in perf's syntax, into the numbers and absolute paths that the kernel takes. */
final class AddressFilters {
    private static final String FORM = "filter|tracestop FUNCTION|START/SIZE|FIRST/LAST|* [@ FILE]";

    private record Range(long start, long size) {}

    private AddressFilters() {}

    /** {@code limit} is the number of ranges that the processor has. */
    static String forKernel(String text, long limit, boolean isCpuWide) {
        Matcher filter = Pattern.compile(
                        "\\s*(filter|tracestop)\\s+([^\\s/@,]+)(?:\\s*/\\s*([^\\s@,]+))?(?:\\s*@\\s*([^\\s,]+))?\\s*,?")
                .matcher(text);
        List<String> filters = new ArrayList<>();
        for (int at = 0; at < text.length(); at = filter.end()) {
            if (!filter.region(at, text.length()).lookingAt()) {
                throw new PugmarkException("--filter: '" + text.substring(at).strip() + "' is not of the form " + FORM);
            }
            String file = filter.group(4);
            if (file != null && isCpuWide) {
                throw new PugmarkException(
                        "the kernel applies a filter on a file only to a command or to -p, not with -a or -C");
            }
            Range range = file == null
                    ? inKernel(filter.group(2), filter.group(3))
                    : inFile(filter.group(2), filter.group(3), Path.of(file));
            filters.add((filter.group(1).equals("filter") ? "filter" : "stop") + " 0x" + Long.toHexString(range.start)
                    + "/0x" + Long.toHexString(range.size) + (file == null ? "" : "@" + realPath(file)));
        }
        if (filters.size() > limit) {
            throw new PugmarkException(
                    "this CPU takes " + Numbers.count(limit, "address filter") + ", not " + filters.size());
        }
        return String.join(",", filters);
    }

    private static Range inKernel(String first, @Nullable String last) {
        if (isNumber(first) && last != null && isNumber(last)) {
            return new Range(number(first), number(last));
        }
        Bytes kallsyms = Bytes.copyOf(KernelFiles.bytes("/proc/kallsyms"), ByteOrder.nativeOrder(), "/proc/kallsyms");
        return between(
                first, last, new Kallsyms(kallsyms).table(), "/proc/kallsyms. For a program's function add @ FILE");
    }

    /** The kernel takes offsets in the file; so does perf where numbers are given. */
    private static Range inFile(String first, @Nullable String last, Path file) {
        ElfFile elf = ElfFile.open(file);
        if (first.equals("*")) {
            return new Range(0, elf.file().size());
        }
        if (isNumber(first) && last != null && isNumber(last)) {
            return new Range(number(first), number(last));
        }
        SymbolTable.Builder table = new SymbolTable.Builder();
        ElfSymbols symbols = ElfSymbols.of(elf, Section.SYMTAB);
        symbols = symbols != null ? symbols : ElfSymbols.of(elf, Section.DYNSYM);
        if (symbols != null) {
            symbols.addTo(table, elf);
        }
        Range range = between(first, last, table.build(), file.toString());
        for (Segment segment : elf.segments()) {
            if (segment.type() == Segment.LOAD
                    && Long.compareUnsigned(range.start - segment.address(), segment.fileSize()) < 0) {
                return new Range(range.start - segment.address() + segment.offset(), range.size);
            }
        }
        throw new PugmarkException("--filter: " + file + " has no code for " + first);
    }

    private static Range between(String first, @Nullable String last, SymbolTable table, String where) {
        if (isNumber(first)) {
            throw new PugmarkException("--filter: a start that is a number needs a size, as in " + first + "/0x100");
        }
        Symbol from = find(first, table, where);
        if (last != null && isNumber(last)) {
            return new Range(from.start(), number(last));
        }
        Symbol to = last == null ? from : find(last, table, where);
        if (to.start() - from.start() < 0) {
            throw new PugmarkException("--filter: " + last + " lies before " + first + "; swap them");
        }
        return new Range(from.start(), to.start() + to.size() - from.start());
    }

    private static Symbol find(String name, SymbolTable table, String where) {
        OptionalLong address = table.addressOf(name);
        Symbol symbol = address.isPresent() ? table.at(address.getAsLong()) : null;
        if (symbol == null) {
            throw new PugmarkException("--filter: there is no function " + name + " in " + where);
        }
        return symbol;
    }

    private static boolean isNumber(String text) {
        return text.matches("0x\\p{XDigit}{1,16}|\\d{1,19}");
    }

    private static long number(String text) {
        return text.startsWith("0x") ? Long.parseUnsignedLong(text.substring(2), 16) : Long.parseUnsignedLong(text);
    }

    private static Path realPath(String file) {
        try {
            return Path.of(file).toRealPath();
        } catch (IOException e) {
            throw Failures.of("cannot read " + file, e);
        }
    }

    /** Gives an event the filters of the options, if they have any. */
    static EventSpec addTo(EventSpec event, Pmu pmu, RecordOptions options) {
        if (options.addressFilter.isEmpty()) {
            return event;
        }
        return event.withSetting(
                TraceSource.FILTER,
                forKernel(
                        options.addressFilter,
                        KernelFiles.number(pmu.folder() + "/nr_addr_filters", 0),
                        options.scope.isCpuWide()));
    }
}
