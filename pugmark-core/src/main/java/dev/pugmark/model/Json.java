package dev.pugmark.model;

import java.util.HexFormat;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes maps, lists, strings, numbers and booleans as JSON that is also safe in a terminal and inside an HTML script. */
public final class Json {
    private Json() {}

    public static String of(@Nullable Object value) {
        return append(new StringBuilder(), value).toString();
    }

    private static StringBuilder append(StringBuilder out, @Nullable Object value) {
        String separator = "";
        switch (value) {
            case null -> out.append("null");
            case Map<?, ?> map -> {
                out.append('{');
                for (Map.Entry<?, ?> entry : map.entrySet()) {
                    quote(out.append(separator), String.valueOf(entry.getKey()));
                    append(out.append(':'), entry.getValue());
                    separator = ",";
                }
                out.append('}');
            }
            case Iterable<?> items -> {
                out.append('[');
                for (Object item : items) {
                    append(out.append(separator), item);
                    separator = ",";
                }
                out.append(']');
            }
            case Number _, Boolean _ -> out.append(value);
            default -> quote(out, value.toString());
        }
        return out;
    }

    private static void quote(StringBuilder out, String text) {
        out.append('"');
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c == '"' || c == '\\') {
                out.append('\\').append(c);
            } else if (c < ' ' || c > '~' || c == '<') {
                out.append("\\u").append(HexFormat.of().toHexDigits(c));
            } else {
                out.append(c);
            }
        }
        out.append('"');
    }
}
