package dev.pugmark.base.text;

import java.io.OutputStream;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The one JSON writer: maps, iterables, int arrays, strings, numbers and booleans. Its output is ASCII, and safe in a
 * terminal and inside an HTML script.
 */
public final class Json {
    private final TextBuffer text = new TextBuffer();
    private final @Nullable OutputStream out;

    private Json(@Nullable OutputStream out) {
        this.out = out;
    }

    public static String of(@Nullable Object value) {
        Json json = new Json(null);
        json.append(value);
        return json.text.toString();
    }

    /** Writes as it goes, so that a large value never is in memory as text. */
    public static void write(@Nullable Object value, OutputStream out) {
        Json json = new Json(out);
        json.append(value);
        json.text.flushTo(out);
    }

    /** An object that keeps its members in order. The arguments are names and values in turn. */
    public static Map<String, @Nullable Object> object(@Nullable Object... members) {
        Map<String, @Nullable Object> object = new LinkedHashMap<>();
        for (int i = 0; i < members.length; i += 2) {
            object.put(String.valueOf(members[i]), members[i + 1]);
        }
        return object;
    }

    /** An array whose items are made only as they are written. */
    public static Object array(int length, Items items) {
        return new LazyArray(length, items);
    }

    /** Gives the items of an {@link #array}. */
    public interface Items {
        @Nullable
        Object at(int index);
    }

    private record LazyArray(int length, Items items) {}

    private void append(@Nullable Object value) {
        if (value instanceof Integer || value instanceof Long) {
            text.decimal(((Number) value).longValue(), 0);
        } else if (value == null || (value instanceof Double number && !Double.isFinite(number))) {
            text.put("null");
        } else if (value instanceof Number || value instanceof Boolean) {
            text.put(value.toString());
        } else if (value instanceof Map<?, ?> map) {
            appendObject(map);
        } else if (value instanceof int[] || value instanceof LazyArray || value instanceof Iterable) {
            text.put('[');
            appendItems(value);
            text.put(']');
        } else {
            quote(value.toString());
        }
    }

    private void appendObject(Map<?, ?> map) {
        text.put('{');
        int index = 0;
        for (Map.Entry<?, ?> entry : map.entrySet()) {
            beginItem(index++);
            quote(String.valueOf(entry.getKey()));
            text.put(':');
            append(entry.getValue());
        }
        text.put('}');
    }

    private void appendItems(Object array) {
        if (array instanceof int[] numbers) {
            for (int i = 0; i < numbers.length; i++) {
                beginItem(i);
                text.decimal(numbers[i], 0);
            }
        } else if (array instanceof LazyArray lazy) {
            for (int i = 0; i < lazy.length; i++) {
                beginItem(i);
                append(lazy.items.at(i));
            }
        } else {
            int index = 0;
            for (Object item : (Iterable<?>) array) {
                beginItem(index++);
                append(item);
            }
        }
    }

    private void beginItem(int index) {
        if (index > 0) {
            text.put(',');
        }
        if (out != null) {
            text.flushIfLarge(out);
        }
    }

    private void quote(String string) {
        text.put('"');
        for (int i = 0; i < string.length(); i++) {
            char c = string.charAt(i);
            if (c == '"' || c == '\\') {
                text.put('\\').put(c);
            } else if (c < ' ' || c > '~' || c == '<') {
                text.put("\\u").put(HexFormat.of().toHexDigits(c));
            } else {
                text.put(c);
            }
        }
        text.put('"');
    }
}
