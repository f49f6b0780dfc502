package dev.pugmark.jit;

import dev.pugmark.bytes.Bytes;
import dev.pugmark.bytes.HeapLimit;
import dev.pugmark.symbols.SymbolTable;

/** A {@code perf-PID.map} file: a line has a start and a size in hex, and a name. */
public final class PerfMap {
    private PerfMap() {}

    /** The file has no times, so where code was replaced the later line wins. Lines of another shape are skipped. */
    public static SymbolTable read(Bytes text) {
        CodeRanges<String> ranges = new CodeRanges<>();
        for (int at = text.length() >= 3 && text.u8(0) == 0xef ? 3 : 0; at < text.length(); ) {
            int end = text.indexOf('\n', at, text.length());
            readLine(text.string(at, end - at).strip(), ranges);
            HeapLimit.GENERATED_CODE.check(ranges.pieces(), text.origin(), at);
            at = end + 1;
        }
        SymbolTable.Builder table = new SymbolTable.Builder();
        ranges.forEachLatest((range) -> table.add(range.start(), range.end() - range.start(), range.code()));
        return table.build();
    }

    private static void readLine(String line, CodeRanges<String> ranges) {
        int first = line.indexOf(' ');
        int second = line.indexOf(' ', first + 1);
        if (first > 0 && second > 0) {
            long start = hex(line.substring(0, first));
            long size = hex(line.substring(first + 1, second));
            if (start > 0 && size > 0) {
                ranges.add(start, size, 0, line.substring(second + 1).strip());
            }
        }
    }

    /** -1 if it is not a number. */
    private static long hex(String digits) {
        try {
            return Long.parseUnsignedLong(digits.startsWith("0x") ? digits.substring(2) : digits, 16);
        } catch (NumberFormatException e) {
            return -1;
        }
    }
}
