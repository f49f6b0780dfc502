package dev.pugmark.pass;

import dev.pugmark.PugmarkException;
import dev.pugmark.pass.SampleFilter.TimeRange;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.perfdata.RecordSorter;
import dev.pugmark.recording.records.RecordType;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads {@code --time} as perf does: ranges in seconds parted by spaces, or shares of the recording parted by commas. */
public final class TimeRanges {
    private static final String NUMBER = "(\\d{1,10}(?:\\.\\d{0,9})?)";

    /** Eleven digits are centuries of seconds, so they are nanoseconds, as SQL prints them. */
    private static final String TIME = "(\\d{1,19}ns|\\d{11,19}|\\d{1,10}(?:\\.\\d{0,9})?)";

    private TimeRanges() {}

    /** A trace's clock starts at boot, so there a whole number of nine digits is in nanoseconds too. */
    public static List<TimeRange> parseOfTrace(String text, Input input) {
        return parse(text.replaceAll("(?<![\\d.])(\\d{9,10})(?![\\d.n])", "$1ns"), input);
    }

    public static List<TimeRange> parse(String text, Input input) {
        if (text.isBlank()) {
            return List.of();
        }
        if (text.contains("%")) {
            TimeRange whole = span(input);
            return Arrays.stream(text.split(",", -1))
                    .map(part -> share(part.strip(), whole))
                    .toList();
        }
        return Arrays.stream(text.strip().split(" +", -1))
                .map(TimeRanges::seconds)
                .toList();
    }

    /** A length such as {@code 100ms}, in nanoseconds. */
    public static long duration(String flag, String text) {
        Matcher parts = Pattern.compile("(\\d{1,9})\\s*(s|ms|us|ns|)").matcher(text);
        if (!parts.matches() || Long.parseLong(parts.group(1)) == 0) {
            throw new PugmarkException(flag + " takes a length such as 100ms, in s, ms, us or ns; not '" + text + "'");
        }
        return Long.parseLong(parts.group(1))
                * Map.of("s", 1_000_000_000L, "ms", 1_000_000L, "us", 1000L).getOrDefault(parts.group(2), 1L);
    }

    private static TimeRange seconds(String text) {
        Matcher ends = Pattern.compile(TIME + "?(?:," + TIME + "?)?").matcher(text);
        if (!ends.matches()) {
            throw bad(text);
        }
        return checked(
                text,
                ends.group(1) == null ? 0 : nanoseconds(ends.group(1)),
                ends.group(2) == null ? Long.MAX_VALUE : nanoseconds(ends.group(2)));
    }

    private static TimeRange share(String text, TimeRange whole) {
        Matcher parts =
                Pattern.compile(NUMBER + "%(?:/(\\d{1,9})|-" + NUMBER + "%)?").matcher(text);
        if (!parts.matches()) {
            throw bad(text);
        }
        double first = Double.parseDouble(parts.group(1));
        int slice = parts.group(2) == null ? 1 : Integer.parseInt(parts.group(2));
        double from = parts.group(3) != null ? first : first * (slice - 1);
        double to = parts.group(3) != null ? Double.parseDouble(parts.group(3)) : first * slice;
        if (from < 0 || to > 100) {
            throw bad(text);
        }
        long length = whole.to() - whole.from();
        // Slices that meet must not share a sample.
        return checked(
                text,
                whole.from() + Math.round(length * from / 100),
                to == 100 ? whole.to() : whole.from() + Math.round(length * to / 100) - 1);
    }

    private static TimeRange span(Input input) {
        if (input.path() == null) {
            throw new PugmarkException(
                    "--time with percentages needs the length of the recording, which a pipe does not tell. Save it to a file");
        }
        try (PerfData data = input.open()) {
            long first = 0;
            long last = 0;
            for (RecordSorter records = data.inTimeOrder(); records.next(); ) {
                if (records.record().type == RecordType.SAMPLE && records.time() != 0) {
                    first = first == 0 ? records.time() : first;
                    last = Math.max(last, records.time());
                }
            }
            return new TimeRange(first, last);
        }
    }

    private static long nanoseconds(String time) {
        return new BigDecimal(time.replace("ns", ""))
                .movePointRight(time.matches("\\d+ns|\\d{11,}") ? 0 : 9)
                .min(BigDecimal.valueOf(Long.MAX_VALUE))
                .longValue();
    }

    private static TimeRange checked(String text, long from, long to) {
        if (from - 1 > to) {
            throw new PugmarkException("--time " + text + " ends before it starts");
        }
        return new TimeRange(from, to);
    }

    private static PugmarkException bad(String text) {
        return new PugmarkException(
                "--time takes START,STOP in seconds as script prints them, or in nanoseconds as sql does (either may be left out), or 10%/2, or 0%-30%; not '"
                        + text + "'");
    }
}
