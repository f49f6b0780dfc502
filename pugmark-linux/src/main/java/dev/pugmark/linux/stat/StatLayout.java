package dev.pugmark.linux.stat;

import dev.pugmark.linux.process.Exit;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** One of perf's layouts for counts. */
public abstract sealed class StatLayout permits TableLayout, SeparatedLayout, JsonLayout {
    /** The table for people; with {@code groupDigits}, thousands are set off by commas. */
    public static StatLayout table(boolean groupDigits) {
        return new TableLayout(groupDigits);
    }

    /** The layout of {@code -x}. */
    public static StatLayout separated(String separator) {
        return new SeparatedLayout(separator);
    }

    /** The layout of {@code -j}: one object a line. */
    public static StatLayout json() {
        return new JsonLayout();
    }

    /** One line. {@code seconds} is the end of the interval, or NaN. */
    abstract void row(Row row, double seconds, boolean repeated, StringBuilder out);

    String intervalHeading(Aggregation kind) {
        return "";
    }

    String heading(String subject, int runs) {
        return "";
    }

    /** {@code exit} is that of a command that ran once. */
    String footing(Spread elapsedSeconds, boolean repeated, @Nullable Exit exit) {
        return "";
    }

    @SuppressWarnings("AnnotateFormatMethod")
    static String format(String pattern, Object... values) {
        return String.format(Locale.ROOT, pattern, values);
    }

    /** The count, or why there is none. Whole numbers get no decimals, unless all are to have six. */
    static String count(Row row, String flags, boolean sixDecimals) {
        int decimals =
                sixDecimals ? 6 : Math.floor(row.spec().scale()) == row.spec().scale() ? 0 : 2;
        return switch (row.state()) {
            case NOT_SUPPORTED -> "<not supported>";
            case NOT_COUNTED -> "<not counted>";
            case COUNTED -> format("%" + flags + "." + decimals + "f", row.value());
        };
    }
}
