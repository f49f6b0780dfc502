package dev.pugmark.base.text;

import java.util.HexFormat;

/** Makes names from a recording safe to print: they cannot end a line, move the cursor or reorder text. */
public final class Printable {
    private Printable() {}

    /** Control characters become {@code \xNN} or {@code \\uNNNN}; all else is kept. */
    public static String of(String name) {
        int clean = 0;
        while (clean < name.length() && !isControl(name.charAt(clean))) {
            clean++;
        }
        if (clean == name.length()) {
            return name;
        }
        StringBuilder escaped = new StringBuilder(name.length() + 8).append(name, 0, clean);
        for (int i = clean; i < name.length(); i++) {
            char c = name.charAt(i);
            if (!isControl(c)) {
                escaped.append(c);
            } else if (c < 0x100) {
                escaped.append("\\x").append(HexFormat.of().toHexDigits((byte) c));
            } else {
                escaped.append("\\u").append(HexFormat.of().toHexDigits(c));
            }
        }
        return escaped.toString();
    }

    /** As {@link #of}, for a list parted by semicolons: one inside a name becomes a colon. */
    public static String folded(String name) {
        return of(name).replace(';', ':');
    }

    private static boolean isControl(char c) {
        boolean separatorOrBidi = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
        return c < 0x20 || (c >= 0x7f && c < 0xa0) || separatorOrBidi;
    }
}
