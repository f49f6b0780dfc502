package dev.pugmark.binary.jit;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.base.bytes.HeapLimit;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.bytes.TextFiles;
import dev.pugmark.binary.symbols.Symbol;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A {@code perf-PID.map} file: a line has a start and a size in hex, and a name. It has no times, so where an address
 * was reused, only what a recorder saw of the file's growth can tell the lines apart. Thread-safe.
 */
public final class PerfMap {
    /** What the {@link Arrival}s of a map are kept under, after the map's own path. */
    public static final String ARRIVALS = ".times";

    /**
     * When some lines were written, on the recording's clock. Stored, it is these three as u64.
     *
     * @param lines how many lines the map had afterwards
     */
    public record Arrival(long lines, long notBefore, long notAfter) {
        static final Arrival UNKNOWN = new Arrival(Long.MAX_VALUE, 0, Long.MAX_VALUE);
    }

    private record Line(Symbol function, Arrival arrival) {}

    private final CodeRanges<Line> ranges = new CodeRanges<>();
    private final Cursor arrivals;
    private Arrival arrival = new Arrival(0, 0, 0);
    private long lines;

    /** Lines of another shape are skipped. */
    public PerfMap(MappedFile file, Bytes arrivals) {
        this.arrivals = arrivals.cursor(0);
        TextFiles.forEachLine(file, line -> {
            readLine(line.strip());
            HeapLimit.GENERATED_CODE.check(ranges.pieces(), file.name(), 0);
        });
    }

    /** Whether the lines give an address more than one name. */
    public boolean isReused(long address) {
        CodeRanges.Range<Line> last = ranges.history(address);
        for (CodeRanges.Range<Line> range = last; range != null; range = range.earlier()) {
            if (!nameOf(range).equals(nameOf(requireNonNull(last)))) {
                return true;
            }
        }
        return false;
    }

    /** The function at an address, whatever the time: where that matters, one named after all candidates. */
    public @Nullable Symbol at(long address) {
        return at(address, 0);
    }

    /** The function at an address at a time, or with 0 at any. If it may be one of several, it has all their names. */
    public @Nullable Symbol at(long address, long time) {
        List<Symbol> candidates = new ArrayList<>();
        Line oldest = null;
        for (CodeRanges.Range<Line> range = ranges.history(address); range != null; range = range.earlier()) {
            Line line = range.code();
            if (oldest != null && oldest.arrival().lines() != line.arrival().lines() && isLater(oldest, time)) {
                candidates.clear(); // They had not been written yet, and an older line takes their place.
            }
            oldest = line;
            candidates.add(line.function());
            if (time > line.arrival().notAfter()) {
                break;
            }
        }
        return candidates.isEmpty() ? null : Candidates.oneOf(candidates.reversed());
    }

    private static boolean isLater(Line line, long time) {
        return time != 0 && time < line.arrival().notBefore();
    }

    private static String nameOf(CodeRanges.Range<Line> range) {
        return range.code().function().rawName();
    }

    private void readLine(String line) {
        lines++;
        while (lines > arrival.lines()) {
            arrival = arrivals.remaining() < 3 * Long.BYTES
                    ? Arrival.UNKNOWN
                    : new Arrival(arrivals.i64(), arrivals.i64(), arrivals.i64());
        }
        int startEnd = endOfWord(line);
        String rest = line.substring(startEnd).stripLeading();
        int sizeEnd = endOfWord(rest);
        long start = hex(line.substring(0, startEnd));
        long size = hex(rest.substring(0, sizeEnd));
        if (start > 0 && size > 0 && sizeEnd < rest.length()) {
            Symbol function =
                    new Symbol(start, size, true, rest.substring(sizeEnd).stripLeading());
            ranges.add(start, size, 0, new Line(function, arrival));
        }
    }

    private static int endOfWord(String text) {
        int end = 0;
        while (end < text.length() && text.charAt(end) > ' ') {
            end++;
        }
        return end;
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
