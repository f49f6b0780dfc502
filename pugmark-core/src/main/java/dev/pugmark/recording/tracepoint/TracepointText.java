package dev.pugmark.recording.tracepoint;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.recording.perfdata.Tracepoint;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.LongFunction;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A tracepoint's data, as the kernel's own format prints it; where that cannot be followed, as {@code name=value}. */
public final class TracepointText {
    private static final Pattern CONVERSION =
            Pattern.compile("%([-#0+ ]*+)(\\d{0,3})(?:\\.(\\d{1,3}))?(hh?|ll?|[Lzt])?(p[A-Za-z0-9]*+|.)");

    private final Tracepoint tracepoint;
    private final List<PrintExpression.Value> format;

    public TracepointText(Tracepoint tracepoint) {
        this.tracepoint = tracepoint;
        format = parse(tracepoint);
    }

    /** {@code symbols} names a kernel address, or gives null. */
    public String of(Bytes raw, LongFunction<@Nullable String> symbols) {
        try {
            return format.isEmpty() ? pairs(raw, symbols) : formatted(raw, symbols);
        } catch (PrintExpression.Unsupported | DamagedInputException e) {
            return pairs(raw, symbols);
        }
    }

    private static List<PrintExpression.Value> parse(Tracepoint tracepoint) {
        try {
            return PrintExpression.parse(tracepoint);
        } catch (PrintExpression.Unsupported e) {
            return List.of();
        }
    }

    private String pairs(Bytes raw, LongFunction<@Nullable String> symbols) {
        StringJoiner text = new StringJoiner(" ");
        for (Tracepoint.Field field : TracepointFields.ownFields(tracepoint, raw)) {
            Object value = TracepointFields.valueOf(field, raw);
            String symbol = TracepointFields.symbolOf(field, value, symbols);
            text.add(field.name() + "=" + (symbol != null ? symbol : plain(field, value)));
        }
        return text.toString();
    }

    private static String plain(Tracepoint.Field field, Object value) {
        if (value instanceof List<?> items) {
            return items.stream().map(item -> plain(field, item)).collect(Collectors.joining(",", "[", "]"));
        }
        boolean isAddress = field.type().contains("*") || !field.signed();
        return isAddress && value instanceof Long number && number >>> 32 != 0
                ? "0x" + Long.toHexString(number)
                : value.toString();
    }

    private String formatted(Bytes raw, LongFunction<@Nullable String> symbols) {
        Iterator<PrintExpression.Value> values = format.iterator();
        int[] length = {0};
        return CONVERSION
                .matcher(values.next().of(raw).toString().stripTrailing())
                .replaceAll(conversion -> {
                    if (conversion.group(5).equals("%")) {
                        return "%";
                    }
                    if (!values.hasNext()) {
                        throw new PrintExpression.Unsupported();
                    }
                    String text = pad(convert(conversion, values.next().of(raw), symbols), conversion);
                    length[0] += text.length();
                    if (length[0] > PrintExpression.LONGEST_TEXT) {
                        throw new PrintExpression.Unsupported();
                    }
                    return Matcher.quoteReplacement(text);
                });
    }

    private static String convert(MatchResult conversion, Object value, LongFunction<@Nullable String> symbols) {
        String kind = conversion.group(5);
        if (!(value instanceof Long number)) {
            if (kind.equals("s")) {
                String text = value instanceof Bytes bytes ? bytes.string(0) : value.toString();
                return conversion.group(3) == null
                        ? text
                        : text.substring(0, Math.min(text.length(), Integer.parseInt(conversion.group(3))));
            }
            throw new PrintExpression.Unsupported();
        }
        String length = Objects.toString(conversion.group(4), "");
        int unused = length.isEmpty() ? 32 : length.equals("h") ? 48 : length.equals("hh") ? 56 : 0;
        long unsigned = number << unused >>> unused;
        String prefix = conversion.group(1).contains("#") && unsigned != 0 ? kind.equals("o") ? "0" : "0x" : "";
        return switch (kind) {
            case "d", "i" -> Long.toString(number << unused >> unused);
            case "u" -> Long.toUnsignedString(unsigned);
            case "x" -> prefix + Long.toHexString(unsigned);
            case "X" -> (prefix + Long.toHexString(unsigned)).toUpperCase(Locale.ROOT);
            case "o" -> prefix + Long.toOctalString(unsigned);
            case "c" -> Character.toString((char) (number & 0xff));
            case "p", "px", "pK" -> number == 0 ? "(nil)" : "0x" + Long.toHexString(number);
            case "ps", "pf", "pS", "pF" -> {
                String name = Objects.toString(symbols.apply(number), "0x" + Long.toHexString(number));
                yield Character.isLowerCase(kind.charAt(1)) ? name.replaceFirst("\\+0x\\w+$", "") : name;
            }
            default -> throw new PrintExpression.Unsupported();
        };
    }

    private static String pad(String text, MatchResult conversion) {
        int missing = Math.max(
                0, (conversion.group(2).isEmpty() ? 0 : Integer.parseInt(conversion.group(2))) - text.length());
        if (conversion.group(1).contains("-")) {
            return text + " ".repeat(missing);
        }
        int digitsAt = text.startsWith("-") ? 1 : text.startsWith("0x") ? 2 : 0;
        return conversion.group(1).contains("0")
                ? text.substring(0, digitsAt) + "0".repeat(missing) + text.substring(digitsAt)
                : " ".repeat(missing) + text;
    }
}
