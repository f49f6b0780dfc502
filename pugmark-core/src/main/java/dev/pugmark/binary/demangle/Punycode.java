package dev.pugmark.binary.demangle;

/** Decodes RFC 3492, which Rust uses for identifiers beyond ASCII, with an underscore as the delimiter. */
final class Punycode {
    private static final int BASE = 36;
    private static final int T_MIN = 1;
    private static final int T_MAX = 26;
    private static final int SKEW = 38;
    private static final int DAMP = 700;
    private static final int MAX_LENGTH = 1024;

    private Punycode() {}

    static String decode(String encoded) {
        Unreadable.unless(encoded.length() <= MAX_LENGTH);
        int delimiter = encoded.lastIndexOf('_');
        StringBuilder text = new StringBuilder(encoded.substring(0, Math.max(delimiter, 0)));
        SymbolCursor in = new SymbolCursor(encoded, delimiter + 1);
        long code = 128;
        long position = 0;
        int bias = 72;
        for (int damp = DAMP; !in.atEnd(); damp = 2) {
            long delta = delta(in, bias);
            int length = text.codePointCount(0, text.length()) + 1;
            code += (position + delta) / length;
            position = (position + delta) % length;
            Unreadable.unless(code < Character.MIN_SURROGATE
                    || (code > Character.MAX_SURROGATE && code <= Character.MAX_CODE_POINT));
            text.insert(text.offsetByCodePoints(0, (int) position++), Character.toChars((int) code));
            bias = adapt(delta / damp, length);
        }
        return text.toString();
    }

    private static long delta(SymbolCursor in, int bias) {
        long delta = 0;
        long weight = 1;
        for (int k = BASE; ; k += BASE) {
            char c = in.next();
            Unreadable.unless((SymbolCursor.isLower(c) || SymbolCursor.isDigit(c)) && weight < Integer.MAX_VALUE);
            int digit = SymbolCursor.isLower(c) ? c - 'a' : c - '0' + 26;
            int threshold = Math.clamp((long) k - bias, T_MIN, T_MAX);
            delta += digit * weight;
            if (digit < threshold) {
                return delta;
            }
            weight *= BASE - threshold;
        }
    }

    private static int adapt(long damped, int length) {
        long delta = damped + damped / length;
        int k = 0;
        for (; delta > (BASE - T_MIN) * T_MAX / 2; k += BASE) {
            delta /= BASE - T_MIN;
        }
        return k + (int) ((BASE - T_MIN + 1) * delta / (delta + SKEW));
    }
}
