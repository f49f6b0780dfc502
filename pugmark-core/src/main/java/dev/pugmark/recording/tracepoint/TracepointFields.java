package dev.pugmark.recording.tracepoint;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.recording.perfdata.Tracepoint;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A tracepoint's data as named values, for outputs that keep their types. */
public final class TracepointFields {
    /** Ends the name of the value that says what a field points at. */
    public static final String SYMBOL = "_symbol";

    private static final Pattern BOUNDS = Pattern.compile("\\[(\\d{1,5})]$");
    private static final Pattern ITEM_TYPE =
            Pattern.compile("\\*|\\b(long|short|int)\\b(?! \\*)|(16|32|64)(?=(_t)?\\b)");

    /** A sample has at most 64 KiB, so only fields that overlap can come to more. */
    private static final int MOST_BYTES = 1 << 18;

    private TracepointFields() {}

    /**
     * Numbers keep their sign and all their bits, arrays are lists of them, and pointers are text in hex. Fields that
     * are cut off are left out. A field that points into a symbol is followed by {@code NAME_symbol}.
     *
     * @param symbols names a kernel address, or gives null
     */
    public static Map<String, Object> of(Tracepoint tracepoint, Bytes raw, LongFunction<@Nullable String> symbols) {
        Map<String, Object> values = new LinkedHashMap<>();
        for (Tracepoint.Field field : ownFields(tracepoint, raw)) {
            Object value = valueOf(field, raw);
            values.put(
                    field.name(),
                    value instanceof List<?> items
                            ? items.stream().map(item -> typed(field, item)).toList()
                            : typed(field, value));
            String symbol = symbolOf(field, value, symbols);
            if (symbol != null) {
                values.putIfAbsent(field.name() + SYMBOL, symbol);
            }
        }
        return values;
    }

    /** Those that the data holds, without the ones that all tracepoints have. */
    static List<Tracepoint.Field> ownFields(Tracepoint tracepoint, Bytes raw) {
        List<Tracepoint.Field> fields = new ArrayList<>(tracepoint.fields().size());
        int bytes = 0;
        for (Tracepoint.Field field : tracepoint.fields()) {
            if (!field.name().startsWith("common_") && raw.contains(field.offset(), field.size())) {
                fields.add(field);
                bytes += field.size() == 0 || isDynamic(field)
                        ? bytesOf(field, raw).length()
                        : field.size();
                if (bytes > MOST_BYTES) {
                    throw raw.damaged(0, "the fields of the tracepoint " + tracepoint.name() + " overlap");
                }
            }
        }
        return fields;
    }

    /** Empty if the data has no such field. */
    public static String text(Tracepoint tracepoint, String name, Bytes raw) {
        Tracepoint.Field field = tracepoint.field(name);
        return field != null && raw.contains(field.offset(), field.size())
                ? valueOf(field, raw).toString()
                : "";
    }

    /** A {@code Long}, text, or a list of the numbers in an array. */
    static Object valueOf(Tracepoint.Field field, Bytes raw) {
        if (!isArray(field) && Integer.bitCount(field.size()) == 1 && field.size() <= Long.BYTES) {
            return numberAt(raw, field.offset(), field.size(), field.signed());
        }
        Bytes data = bytesOf(field, raw);
        if (isText(field)) {
            return data.string(0);
        }
        int size = itemSize(field);
        List<Long> items = new ArrayList<>();
        for (int at = 0; data.contains(at, size); at += size) {
            items.add(numberAt(data, at, size, field.signed()));
        }
        return items;
    }

    /** Where a field of variable length points; for any other, its own bytes. */
    static Bytes bytesOf(Tracepoint.Field field, Bytes raw) {
        Bytes data = raw.slice(field.offset(), field.size());
        if (isDynamic(field)) {
            int start = (data.i32(0) & 0xffff) + (field.type().startsWith("__rel_loc") ? field.offset() + 4 : 0);
            return raw.contains(start, data.i32(0) >>> 16) ? raw.slice(start, data.i32(0) >>> 16) : Bytes.EMPTY;
        }
        return field.size() == 0 ? raw.slice(field.offset()) : data;
    }

    /** By the array's bounds, or else its type. What has neither, such as a struct, is taken as bytes. */
    static int itemSize(Tracepoint.Field field) {
        Matcher bounds = BOUNDS.matcher(field.type());
        int count = !isDynamic(field) && bounds.find() ? Integer.parseInt(bounds.group(1)) : 0;
        int size = count == 0 || field.size() % count != 0 ? 0 : field.size() / count;
        if (Integer.bitCount(size) == 1 && size <= Long.BYTES) {
            return size;
        }
        Matcher type = ITEM_TYPE.matcher(field.type().replaceFirst("\\[.*", ""));
        if (!isArray(field) || !type.find()) {
            return 1;
        }
        return switch (type.group()) {
            case "short", "16" -> Short.BYTES;
            case "int", "32" -> Integer.BYTES;
            default -> Long.BYTES;
        };
    }

    /** Null unless the field can hold an address, and that is in a symbol. */
    static @Nullable String symbolOf(Tracepoint.Field field, Object value, LongFunction<@Nullable String> symbols) {
        boolean isAddress = field.type().contains("*") || field.type().equals("unsigned long");
        String name = isAddress && value instanceof Long address && address != 0 ? symbols.apply(address) : null;
        return name != null && name.endsWith("+0x0") ? name.substring(0, name.length() - "+0x0".length()) : name;
    }

    private static Object typed(Tracepoint.Field field, Object value) {
        if (value instanceof Long number && field.type().contains("*")) {
            return "0x" + Long.toHexString(number);
        }
        return value instanceof Long number && number < 0 && !field.signed()
                ? new BigInteger(Long.toUnsignedString(number))
                : value;
    }

    private static long numberAt(Bytes data, int at, int size, boolean isSigned) {
        int unused = isSigned ? Long.SIZE - Byte.SIZE * size : 0;
        return data.unsigned(at, size) << unused >> unused;
    }

    private static boolean isText(Tracepoint.Field field) {
        return field.type().contains("char")
                && !field.type().contains("unsigned")
                && !field.type().contains("*");
    }

    private static boolean isArray(Tracepoint.Field field) {
        return field.type().contains("[") || isDynamic(field);
    }

    private static boolean isDynamic(Tracepoint.Field field) {
        return field.size() == 4
                && (field.type().startsWith("__data_loc") || field.type().startsWith("__rel_loc"));
    }
}
