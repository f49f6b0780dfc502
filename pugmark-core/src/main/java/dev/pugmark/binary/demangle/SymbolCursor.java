package dev.pugmark.binary.demangle;

/** A position in a symbol. Looking past the end gives NUL; taking from there fails. */
final class SymbolCursor {
    private final String text;
    private final char[] chars;
    int at;

    SymbolCursor(String text, int at) {
        this.text = text;
        this.chars = text.toCharArray();
        this.at = at;
    }

    static boolean isDigit(char c) {
        return c >= '0' && c <= '9';
    }

    static boolean isLower(char c) {
        return c >= 'a' && c <= 'z';
    }

    static boolean isUpper(char c) {
        return c >= 'A' && c <= 'Z';
    }

    boolean atEnd() {
        return at >= chars.length;
    }

    char peek() {
        return at < chars.length ? chars[at] : 0;
    }

    char peek(int ahead) {
        return at + ahead < chars.length ? chars[at + ahead] : 0;
    }

    char next() {
        Unreadable.unless(at < chars.length);
        return chars[at++];
    }

    boolean accept(char c) {
        if (peek() != c) {
            return false;
        }
        at++;
        return true;
    }

    boolean sees(String prefix) {
        return peek() == prefix.charAt(0) && text.startsWith(prefix, at);
    }

    boolean accept(String prefix) {
        if (!sees(prefix)) {
            return false;
        }
        at += prefix.length();
        return true;
    }

    void expect(char c) {
        Unreadable.unless(accept(c));
    }

    /** A decimal number; 0 if there is no digit. */
    int number() {
        int value = 0;
        while (isDigit(peek())) {
            Unreadable.unless(value < Integer.MAX_VALUE / 10 - 1);
            value = 10 * value + chars[at++] - '0';
        }
        return value;
    }

    String take(int count) {
        Unreadable.unless(count <= chars.length - at);
        at += count;
        return text.substring(at - count, at);
    }

    /** The text before the next {@code end}, which is passed too. */
    String takeThrough(char end) {
        int found = text.indexOf(end, at);
        Unreadable.unless(found >= 0);
        String taken = take(found - at);
        at++;
        return taken;
    }

    String since(int start) {
        return text.substring(start, at);
    }

    String rest() {
        return text.substring(at);
    }
}
