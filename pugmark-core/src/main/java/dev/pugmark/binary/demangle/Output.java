package dev.pugmark.binary.demangle;

/** The text so far, of bounded length. */
final class Output {
    private final StringBuilder text = new StringBuilder(128);
    private char last;

    void add(String part) {
        if (!part.isEmpty()) {
            Unreadable.unless(text.length() + part.length() <= Budget.MAX_OUTPUT);
            text.append(part);
            last = part.charAt(part.length() - 1);
        }
    }

    /** The last character that was added, even if it was cut since: {@code c++filt} spaces its brackets by that. */
    char last() {
        return last;
    }

    int length() {
        return text.length();
    }

    void cutTo(int length) {
        text.setLength(length);
    }

    @Override
    public String toString() {
        return text.toString();
    }
}
